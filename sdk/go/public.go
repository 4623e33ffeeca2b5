package snowmint

import (
	"context"
	"encoding/json"
)

// PublicIDs converts between a namespace's IDs and their form for URLs, which hides time and volume.
type PublicIDs struct {
	client *Client
	name   string
}

// PublicIDs returns the converter of a namespace that has a public prefix.
func (c *Client) PublicIDs(name string) *PublicIDs {
	return &PublicIDs{c, name}
}

// Encode returns a text such as ord_5k3v0c8w1r7m2x9b4n6t0q8hjd.
func (p *PublicIDs) Encode(ctx context.Context, id ID) (string, error) {
	reply, err := ask[publicReply](ctx, p.client, "public", p.name, "/encode/"+id.String(), nil)
	return reply.PublicID, err
}

// Decode returns the ID behind a text.
// A typo, a guess or another namespace's text is [ErrInvalidInput].
func (p *PublicIDs) Decode(ctx context.Context, text string) (ID, error) {
	// In a body, since proxies tidy the / and .. of a path.
	body, err := json.Marshal(map[string][]string{"public_ids": {text}})
	if err != nil {
		return 0, err
	}
	reply, err := ask[idsReply](ctx, p.client, "public", p.name, "/decode", body)
	if err != nil {
		return 0, err
	}
	return *reply.IDs[0], nil
}
