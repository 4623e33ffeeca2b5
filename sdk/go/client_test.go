package snowmint_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"snowmint.invalid/snowmint"
)

// An exchange is a request that waits for the test to answer it.
type exchange chan<- func(http.ResponseWriter)

func (e exchange) giveIDs(kind string, first, count int) {
	e <- func(w http.ResponseWriter) {
		fmt.Fprintf(w, `{"kind":%q,"runs":[{"first":"%d","count":%d,"step":1}],"texts":[]}`, kind, first, count)
	}
}

func (e exchange) refuse(status int, code string) {
	e <- func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"code":%q,"detail":"not now"}`, code)
	}
}

// stub returns a client of one server under that many URLs, and the requests that reach it.
func stub(t *testing.T, urls int) (*snowmint.Client, <-chan exchange) {
	requests := make(chan exchange, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		answer := make(chan func(http.ResponseWriter))
		requests <- answer
		select {
		case write := <-answer:
			write(w)
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	config := snowmint.Config{Timeout: time.Hour}
	for range urls {
		config.URLs = append(config.URLs, server.URL)
	}
	client, err := snowmint.NewClient(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client, requests
}

// start runs a call beside the test, and returns what waits for its result.
func start[T any](call func() (T, error)) func() (T, error) {
	var value T
	done := make(chan error)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	return func() (T, error) {
		err := <-done
		return value, err
	}
}

func draw(ctx context.Context, client *snowmint.Client) func() (snowmint.ID, error) {
	return start(func() (snowmint.ID, error) { return client.Generator("a").NextID(ctx) })
}

func eachCall(t *testing.T, test func(*testing.T, func(context.Context, *snowmint.Client) (any, error))) {
	for name, call := range map[string]func(context.Context, *snowmint.Client) (any, error){
		"NextID": func(ctx context.Context, c *snowmint.Client) (any, error) { return c.Generator("a").NextID(ctx) },
		"Next":   func(ctx context.Context, c *snowmint.Client) (any, error) { return c.Serials("a").Next(ctx, "") },
		"Decode": func(ctx context.Context, c *snowmint.Client) (any, error) { return c.PublicIDs("a").Decode(ctx, "b") },
	} {
		t.Run(name, func(t *testing.T) { test(t, call) })
	}
}

func TestCancelledCallGivesBothItsContextsErrorAndTheServers(t *testing.T) {
	eachCall(t, func(t *testing.T, call func(context.Context, *snowmint.Client) (any, error)) {
		client, requests := stub(t, 2)
		ctx, cancel := context.WithCancel(t.Context())
		join := start(func() (any, error) { return call(ctx, client) })
		(<-requests).refuse(503, "clock-behind")
		<-requests
		cancel()
		_, err := join()
		if !errors.Is(err, context.Canceled) || !errors.Is(err, snowmint.ErrClockBehind) ||
			errors.Is(err, snowmint.ErrClockSkew) {
			t.Errorf("got %v; want both canceled and clock-behind", err)
		}
		want := snowmint.Error{Code: "clock-behind", Message: "not now", RetryAfter: time.Minute}
		if refusal := new(snowmint.Error); !errors.As(err, &refusal) || *refusal != want {
			t.Errorf("got %#v; want %#v", refusal, want)
		}
	})
}

func TestCloseFailsCallsThatWait(t *testing.T) {
	eachCall(t, func(t *testing.T, call func(context.Context, *snowmint.Client) (any, error)) {
		client, requests := stub(t, 1)
		join := start(func() (any, error) { return call(t.Context(), client) })
		<-requests
		client.Close()
		if _, err := join(); !errors.Is(err, snowmint.ErrClosed) {
			t.Errorf("got %v; want closed", err)
		}
	})
}

func TestCounterIDOfACancelledCallGoesToNoLaterCall(t *testing.T) {
	client, requests := stub(t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := draw(ctx, client)
	first := <-requests
	cancel()
	if _, err := cancelled(); err != context.Canceled {
		t.Fatalf("got %v; want canceled", err)
	}
	later := draw(t.Context(), client)
	first.giveIDs("counter", 1, 1)
	(<-requests).giveIDs("counter", 2, 1)
	if id, err := later(); id != 2 {
		t.Errorf("got %v, %v; want 2", id, err)
	}
}

func TestIDsInHandGoOnceToCopiesAndNeverToAnEndedCall(t *testing.T) {
	client, requests := stub(t, 1)
	join := draw(t.Context(), client)
	(<-requests).giveIDs("segment", 1, 100)
	if _, err := join(); err != nil {
		t.Fatal(err)
	}
	generator := client.Generator("a")
	copied := *generator
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := generator.NextID(ended); err != context.Canceled {
		t.Errorf("got %v; want canceled", err)
	}
	for i, g := range []*snowmint.Generator{generator, &copied} {
		if id, err := g.NextID(t.Context()); id != snowmint.ID(i+2) {
			t.Errorf("got %v, %v; want %d", id, err, i+2)
		}
	}
	client.Close()
	if _, err := generator.NextID(t.Context()); !errors.Is(err, snowmint.ErrClosed) {
		t.Errorf("got %v; want closed", err)
	}
}

func TestBatchThatLacksAnIDOrWrapsIsPassedOver(t *testing.T) {
	for _, runs := range []string{``, `{"count":1,"step":1}`, `{"first":"9223372036854775807","count":2,"step":1}`} {
		client, requests := stub(t, 2)
		join := draw(t.Context(), client)
		<-requests <- func(w http.ResponseWriter) { fmt.Fprintf(w, `{"kind":"counter","runs":[%s]}`, runs) }
		(<-requests).giveIDs("counter", 7, 1)
		if id, err := join(); id != 7 {
			t.Errorf("after [%s] got %v, %v; want 7", runs, id, err)
		}
	}
}
