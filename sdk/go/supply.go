package snowmint

import (
	"container/list"
	"context"
	"sync"
	"time"
)

const maxBatch = 10_000_000

// supply is the IDs of one namespace, or the texts of one scope: those in hand, and the callers
// who wait. This file has the callers' side, and fetch.go the servers'.
type supply struct {
	servers    *servers
	tries      *tries
	path       string // the route, up to where its next parameter goes
	wantsTexts bool

	mu       sync.Mutex
	held     held
	waiters  list.List // of *waiter, in the order in which they came
	fetching bool
	lowWater int64
	taken    int64     // how many IDs were handed out since the last batch came
	askedAt  time.Time // when that batch was asked for
}

type waiter struct {
	missing   int
	ids       []ID
	texts     []string
	inRequest bool
	refusal   *Error
	place     *list.Element
	done      chan struct{}
}

func newSupply(tries *tries, path string, wantsTexts bool) *supply {
	return &supply{servers: tries.servers, tries: tries, path: path, wantsTexts: wantsTexts, askedAt: time.Now()}
}

// takeHeld takes an ID if that needs no waiting.
func (s *supply) takeHeld() (ID, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.servers.isClosed() || s.waiters.Len() > 0 || s.held.count == 0 || !s.held.isFresh() {
		return 0, false
	}
	s.taken++
	id := s.held.take()
	if s.held.count < s.lowWater {
		s.startFetching()
	}
	return id, true
}

// await returns a waiter that has all its IDs or texts.
func (s *supply) await(ctx context.Context, count int) (*waiter, error) {
	switch {
	case count < 0 || count > maxBatch:
		return nil, invalid("a batch cannot have %d IDs; ask for 0 to %d", count, maxBatch)
	case s.servers.isClosed():
		return nil, closed()
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case count == 0:
		return &waiter{ids: []ID{}, texts: []string{}}, nil
	}
	w := &waiter{missing: count, done: make(chan struct{})}
	if !s.wantsTexts {
		w.ids = make([]ID, 0, count)
	}
	if s.enqueue(w) {
		return w, nil
	}
	timeout := time.NewTimer(s.servers.timeout)
	defer timeout.Stop()
	select {
	case <-w.done:
	case <-timeout.C:
	case <-ctx.Done():
	case <-s.servers.open.Done():
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case w.missing == 0:
		return w, nil
	case w.refusal != nil:
		return nil, w.refusal.clone()
	}
	s.release(w)
	return nil, s.tries.failure(ctx)
}

// enqueue reports whether what is in hand was enough.
func (s *supply) enqueue(w *waiter) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.place = s.waiters.PushBack(w)
	if !s.fetching {
		s.tries.forgetOldFailures()
	}
	if s.held.isFresh() || s.tries.isCutOff() {
		s.serveHeld()
	}
	if s.isWanted() {
		s.startFetching()
	}
	return w.missing == 0
}

// The methods below need s.mu.

func (s *supply) first() *waiter {
	if place := s.waiters.Front(); place != nil {
		return place.Value.(*waiter)
	}
	return nil
}

func (s *supply) release(w *waiter) {
	s.waiters.Remove(w.place)
	close(w.done)
}

func (s *supply) serveHeld() {
	s.taken += s.serve(s.held.count, false, func(w *waiter) { w.ids = append(w.ids, s.held.take()) })
}

// serve calls give up to most times, first come first served, and returns how often.
func (s *supply) serve(most int64, strictly bool, give func(*waiter)) (given int64) {
	for w := s.first(); w != nil && given < most && (w.inRequest || !strictly); w = s.first() {
		for ; w.missing > 0 && given < most; given++ {
			give(w)
			w.missing--
		}
		if w.missing == 0 {
			s.release(w)
		}
	}
	return given
}

func (s *supply) isWanted() bool {
	return s.waiters.Len() > 0 || s.held.count < s.lowWater || s.lowWater > 0 && !s.held.isFresh()
}

func (s *supply) startFetching() {
	if !s.fetching {
		s.fetching = true
		go s.fetch()
	}
}
