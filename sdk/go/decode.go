package snowmint

import (
	"context"
	"net/url"
	"time"
)

// Decoded holds the parts of a Snowflake ID.
type Decoded struct {
	// Time is the start of its tick, in UTC.
	Time time.Time
	// Fields has each other field of the layout by name, such as "worker" and "sequence".
	Fields map[string]uint64
	// Fallback is whether it came from the fallback counter, so that its time means nothing.
	Fallback bool
}

// SerialParts holds the parts of a serial number.
type SerialParts struct {
	// Scope is empty if the pattern has none.
	Scope string
	// Period is in the namespace's zone, such as 2026-12-29. It is empty if the pattern has no date.
	Period string
	// Number counts within the scope and the period.
	Number int64
}

// Decode takes a Snowflake ID apart.
func (c *Client) Decode(ctx context.Context, name string, id ID) (Decoded, error) {
	reply, err := ask[decodedReply](ctx, c, "decode", name, "/"+id.String(), nil)
	if err != nil {
		return Decoded{}, err
	}
	return Decoded{time.UnixMilli(*reply.UnixMS).UTC(), reply.Fields, reply.Fallback}, nil
}

// DecodeSerial takes a serial number apart.
func (c *Client) DecodeSerial(ctx context.Context, name, text string) (SerialParts, error) {
	reply, err := ask[serialReply](ctx, c, "serials", name, "/decode?text="+url.QueryEscape(text), nil)
	if err != nil {
		return SerialParts{}, err
	}
	return SerialParts{reply.Scope, reply.Period, *reply.Number}, nil
}
