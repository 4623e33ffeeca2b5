package snowmint

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	pause                = 100 * time.Millisecond
	maxRetryAfterSeconds = 99_999
)

// tries chooses the server for each try of one kind of request, and remembers how the last ones went.
type tries struct {
	servers *servers

	mu          sync.Mutex
	notBefore   []time.Time // for each server, when it may be asked again
	hasFailed   []bool      // for each server, whether it has failed since the last reply of any
	rateLimited bool        // whether the last failure only asked to slow down
	failedAt    time.Time
	lastFailure *Error
}

func newTries(servers *servers) *tries {
	count := len(servers.urls)
	return &tries{servers: servers, notBefore: make([]time.Time, count), hasFailed: make([]bool, count)}
}

// ask tries until there is a reply or a final refusal, or the caller's time is up.
func ask[R reply](ctx context.Context, c *Client, family, name, rest string, body []byte) (R, error) {
	var value R
	path, err := route(family, name)
	if err != nil {
		return value, err
	}
	limited, cancel := context.WithTimeout(ctx, c.servers.timeout)
	defer cancel()
	defer context.AfterFunc(c.servers.open, cancel)()

	t := newTries(c.servers)
	read := func(body []byte) (err error) {
		value, err = parse[R](body)
		return err
	}
	for {
		server, ok := t.awaitServer(limited)
		if !ok {
			return value, t.failure(ctx)
		}
		if ok, refusal := t.once(limited, server, request{path + rest, body}, read); ok {
			return value, nil
		} else if refusal != nil {
			return value, refusal
		}
	}
}

// awaitServer waits until a server may be asked, unless ctx ends or the client is closed.
func (t *tries) awaitServer(ctx context.Context) (server int, ok bool) {
	for ctx.Err() == nil && !t.servers.isClosed() {
		server, wait := t.next()
		if wait <= 0 {
			return server, true
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return 0, false
}

// next returns the first server in good standing from the preferred one on, or else whichever is
// free soonest.
func (t *tries) next() (server int, wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, preferred := time.Now(), int(t.servers.preferred.Load())
	best := preferred
	for step := range t.notBefore {
		server := (preferred + step) % len(t.notBefore)
		if !t.hasFailed[server] && !t.notBefore[server].After(now) {
			return server, 0
		}
		if t.notBefore[server].Before(t.notBefore[best]) {
			best = server
		}
	}
	return best, t.notBefore[best].Sub(now)
}

// once reports whether read took a reply. If not, and there is no refusal, another try may succeed.
func (t *tries) once(ctx context.Context, server int, r request, read func([]byte) error) (ok bool, refusal *Error) {
	// A frozen server is left soon. Once all have been tried, each has time to say what is wrong.
	limit := t.servers.timeout / 5
	if t.haveAllFailed() {
		limit *= 3
	}
	base := t.servers.urls[server]
	response, body, err := t.servers.send(ctx, base, r, limit)
	if err == nil && response.StatusCode/100 == 2 {
		if err = read(body); err == nil {
			t.noteAnswer(server)
			return true, nil
		}
	}
	if err != nil {
		if ctx.Err() == nil {
			t.noteFailure(server, codeUnreachable.errorf("%s failed: %v", base, err))
		}
		return false, nil
	}
	refusal = refusalIn(response, body, base)
	if isFinal(response.StatusCode) && !refusal.Is(ErrUnreachable) {
		t.noteAnswer(server)
		return false, refusal
	}
	t.noteFailure(server, refusal)
	return false, nil
}

// forgetOldFailures forgets those that are over a second old, since a server may be back by now.
func (t *tries) forgetOldFailures() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.failedAt) > time.Second {
		clear(t.hasFailed)
	}
}

func (t *tries) haveAllFailed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !slices.Contains(t.hasFailed, false)
}

// isCutOff reports whether no server can give IDs.
func (t *tries) isCutOff() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !slices.Contains(t.hasFailed, false) && !t.rateLimited
}

// failure says why the caller with ctx got nothing.
func (t *tries) failure(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.servers.isClosed():
		return closed()
	case ctx.Err() != nil && t.lastFailure != nil:
		return fmt.Errorf("%w, after %w", ctx.Err(), t.lastFailure.clone())
	case ctx.Err() != nil:
		return ctx.Err()
	case t.lastFailure != nil:
		return t.lastFailure.clone()
	}
	urls := strings.Join(t.servers.urls, ", ")
	return codeUnreachable.errorf("no server answered within %v: %s", t.servers.timeout, urls)
}

func (t *tries) noteAnswer(server int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.servers.preferred.Store(int32(server))
	clear(t.hasFailed)
	t.rateLimited, t.lastFailure = false, nil
}

func (t *tries) noteFailure(server int, failure *Error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failedAt = time.Now()
	t.notBefore[server] = t.failedAt.Add(max(failure.RetryAfter, pause))
	t.hasFailed[server] = true
	// A server's own word says more than another's silence.
	if !failure.Is(ErrUnreachable) || t.lastFailure == nil || t.lastFailure.Is(ErrUnreachable) {
		t.lastFailure = failure
	}
	t.rateLimited = failure.Is(ErrRateLimited)
}

func isFinal(status int) bool {
	return status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

func refusalIn(response *http.Response, body []byte, base string) *Error {
	refusal := codeUnreachable.errorf("%s answered HTTP %d", base, response.StatusCode)
	if problem, err := parse[problemReply](body); err == nil {
		refusal = &Error{Code: problem.Code, Message: problem.Detail}
	}
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	if err == nil && seconds > 0 && seconds <= maxRetryAfterSeconds {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	}
	return refusal
}
