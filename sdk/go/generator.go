package snowmint

import "context"

// A Generator gives the IDs of one Snowflake, segment or counter namespace.
type Generator struct {
	supply *supply // a pointer, so that a copy of a Generator repeats nothing
	err    error
}

// Generator returns a namespace's generator: the same one each time.
// If the name is not valid, its calls fail with [ErrInvalidInput].
func (c *Client) Generator(name string) *Generator {
	known, ok := c.generators.Load(name)
	if !ok {
		path, err := route("batches", name)
		if err != nil {
			return &Generator{err: err}
		}
		supply := newSupply(newTries(c.servers), path+"?", false)
		known, _ = c.generators.LoadOrStore(name, &Generator{supply: supply})
	}
	return known.(*Generator)
}

// NextID returns the next ID. It waits only if none is in hand.
func (g *Generator) NextID(ctx context.Context) (ID, error) {
	if g.err == nil && ctx.Err() == nil {
		if id, ok := g.supply.takeHeld(); ok {
			return id, nil
		}
	}
	ids, err := g.NextIDs(ctx, 1)
	if err != nil {
		return 0, err
	}
	return ids[0], nil
}

// NextIDs returns the next count IDs, all or none.
func (g *Generator) NextIDs(ctx context.Context, count int) ([]ID, error) {
	if g.err != nil {
		return nil, g.err
	}
	w, err := g.supply.await(ctx, count)
	if err != nil {
		return nil, err
	}
	return w.ids, nil
}
