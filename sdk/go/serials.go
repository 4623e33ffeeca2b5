package snowmint

import (
	"context"
	"net/url"
	"sync"
)

// Serials gives the numbers of one serial namespace, such as SO-shop42-20261229-000001.
type Serials struct {
	tries *tries
	path  string
	err   error

	mu    sync.Mutex
	inUse map[string]*scopeInUse // a scope has a supply only while someone waits in it
}

type scopeInUse struct {
	supply  *supply
	callers int
}

// Serials returns the numbers of a serial namespace.
// If the name is not valid, its calls fail with [ErrInvalidInput].
func (c *Client) Serials(name string) *Serials {
	if known, ok := c.serials.Load(name); ok {
		return known.(*Serials)
	}
	path, err := route("batches", name)
	if err != nil {
		return &Serials{err: err}
	}
	made := &Serials{tries: newTries(c.servers), path: path, inUse: map[string]*scopeInUse{}}
	known, _ := c.serials.LoadOrStore(name, made)
	return known.(*Serials)
}

// Next returns a scope's next number. The scope is empty if the pattern has none.
func (s *Serials) Next(ctx context.Context, scope string) (string, error) {
	texts, err := s.Batch(ctx, scope, 1)
	if err != nil {
		return "", err
	}
	return texts[0], nil
}

// Batch returns a scope's next count numbers, all or none.
func (s *Serials) Batch(ctx context.Context, scope string, count int) ([]string, error) {
	if s.err != nil {
		return nil, s.err
	}
	supply := s.enter(scope)
	defer s.leave(scope)
	w, err := supply.await(ctx, count)
	if err != nil {
		return nil, err
	}
	return w.texts, nil
}

func (s *Serials) enter(scope string) *supply {
	s.mu.Lock()
	defer s.mu.Unlock()
	use := s.inUse[scope]
	if use == nil {
		use = &scopeInUse{supply: newSupply(s.tries, s.path+"?scope="+url.QueryEscape(scope)+"&", true)}
		s.inUse[scope] = use
	}
	use.callers++
	return use.supply
}

func (s *Serials) leave(scope string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use := s.inUse[scope]
	if use.callers--; use.callers == 0 {
		delete(s.inUse, scope)
	}
}
