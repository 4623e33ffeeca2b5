package snowmint

import (
	"fmt"
	"time"
)

const (
	maxIDs   = 100_000
	maxTexts = 1000
	// A batch should last this long, and the next is asked for when half of one is left.
	aim       = 500 * time.Millisecond
	maxGrowth = 8
)

// fetch asks for as long as someone waits. For IDs to keep in hand, it asks each server once.
//
// One request is out at a time, so batches arrive in order. It belongs to no caller, so one who
// cancels does not fail the others.
func (s *supply) fetch() {
	for {
		server, ok := s.tries.awaitServer(s.servers.open)
		if !ok {
			return
		}
		s.fetchFrom(server)
		if !s.goesOn() {
			return
		}
	}
}

func (s *supply) goesOn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tries.isCutOff() {
		s.serveHeld()
	}
	s.fetching = s.waiters.Len() > 0 || s.isWanted() && !s.tries.haveAllFailed()
	return s.fetching
}

func (s *supply) fetchFrom(server int) {
	now := time.Now()
	query, first, ok := s.demand(now)
	if !ok {
		return
	}
	var batch batchReply
	ok, refusal := s.tries.once(s.servers.open, server, request{path: s.path + query}, func(body []byte) (err error) {
		batch, err = parse[batchReply](body)
		if (len(batch.Texts) > 0) != s.wantsTexts {
			return errStrangeReply
		}
		return err
	})
	if ok {
		s.deliver(batch, now)
	} else if refusal != nil {
		s.refuse(refusal, first)
	}
}

// demand returns the next request's query and first caller, unless those who waited have left
// during the pause.
func (s *supply) demand(now time.Time) (query string, first *waiter, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	most, least, count := maxIDs, 1, 0
	if s.wantsTexts {
		most = maxTexts
	}
	if first = s.first(); first != nil {
		least = min(first.missing, most)
	}
	for place := s.waiters.Front(); place != nil; place = place.Next() {
		w := place.Value.(*waiter)
		w.inRequest = true
		count = min(count+w.missing, most)
	}
	growth := min(maxGrowth, float64(aim)/float64(max(1, now.Sub(s.askedAt))))
	ahead := int(min(float64(s.taken)*growth, float64(most)))
	return fmt.Sprintf("least=%d&count=%d&ahead=%d", least, max(least, count), ahead), first, s.isWanted()
}

// deliver takes a batch in. That of a counter or a serial goes only to those who were waiting when
// it was asked for, which keeps their order strict.
func (s *supply) deliver(batch batchReply, askedAt time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.wantsTexts:
		texts := batch.Texts
		s.serve(int64(len(texts)), true, func(w *waiter) { w.texts, texts = append(w.texts, texts[0]), texts[1:] })
	case batch.Kind == "snowflake" || batch.Kind == "segment":
		s.lowWater = s.held.add(batch.Runs, askedAt, batch.Kind == "snowflake") / 2
		s.taken, s.askedAt = 0, askedAt
		s.serveHeld()
	default:
		var once held
		s.serve(once.add(batch.Runs, askedAt, false), true, func(w *waiter) { w.ids = append(w.ids, once.take()) })
	}
}

// refuse fails those who were in the request. A refusal of its size is the first caller's alone,
// who may have left. Each other gets a request of its own.
func (s *supply) refuse(refusal *Error, first *waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lowWater = 0
	isOfSize := refusal.Is(ErrInvalidInput) || refusal.Is(ErrExhausted)
	for w := s.first(); w != nil && w.inRequest && (w == first || !isOfSize); w = s.first() {
		w.refusal = refusal
		s.release(w)
	}
}
