package snowmint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

const (
	userAgent      = "snowmint-go/0.2.0"
	defaultTimeout = 10 * time.Second
	maxReplyBytes  = 16 << 20
)

// servers is a client's servers, and the way to send one of them a request.
type servers struct {
	urls      []string
	token     string
	timeout   time.Duration
	transport *http.Transport
	// preferred is the server that answered last. IDs rise only while one server gives them.
	preferred atomic.Int32
	// open ends when the client is closed.
	open context.Context
	end  context.CancelFunc
}

type request struct {
	path string
	body []byte // makes it a POST
}

func newServers(config Config) (*servers, error) {
	if len(config.URLs) == 0 {
		return nil, invalid("a client needs a server's URL")
	}
	if config.Timeout < 0 {
		return nil, invalid("the timeout cannot be %v; give one above zero", config.Timeout)
	}
	s := &servers{token: strings.TrimSpace(config.Token), timeout: cmp.Or(config.Timeout, defaultTimeout)}
	if strings.ContainsFunc(s.token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, invalid("the token holds a character that is not ASCII; copy it again")
	}
	for _, given := range config.URLs {
		base, err := checkedURL(given)
		if err != nil {
			return nil, err
		}
		s.urls = append(s.urls, base)
	}
	s.transport = &http.Transport{
		// A dial outlives the request that began it, so it needs limits of its own.
		DialContext:         (&net.Dialer{Timeout: s.timeout}).DialContext,
		TLSHandshakeTimeout: s.timeout,
		TLSClientConfig:     config.TLSConfig.Clone(),
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     90 * time.Second,
	}
	if tlsConfig := s.transport.TLSClientConfig; tlsConfig != nil {
		tlsConfig.NextProtos = nil // it may offer HTTP/2, which this transport does not speak
	}
	s.open, s.end = context.WithCancel(context.Background())
	return s, nil
}

// checkedURL never repeats the URL in its error, since it may hold a secret.
func checkedURL(given string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(given))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		strings.ContainsAny(given, "@?#,") {
		return "", invalid("a server's URL is http://HOST:PORT or https://HOST:PORT, and holds no token")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// send sends one request, and follows no redirect. The limit covers the reply's body too.
func (s *servers) send(ctx context.Context, base string, r request, limit time.Duration) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	response, body, err := s.exchange(ctx, base, r)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no reply in %v", limit.Round(time.Millisecond))
	}
	return response, body, err
}

func (s *servers) exchange(ctx context.Context, base string, r request) (*http.Response, []byte, error) {
	outgoing, err := http.NewRequestWithContext(ctx, http.MethodGet, base+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, nil, err
	}
	if r.body != nil {
		outgoing.Method = http.MethodPost
		outgoing.Header.Set("Content-Type", "application/json")
		// This is not sent. It lets the transport try again if an idle connection was closed.
		outgoing.Header["Idempotency-Key"] = nil
	}
	outgoing.Header.Set("User-Agent", userAgent)
	if s.token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+s.token)
	}
	response, err := s.transport.RoundTrip(outgoing)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return response, body, err
}

func (s *servers) isClosed() bool {
	return s.open.Err() != nil
}

func (s *servers) close() {
	s.end()
	s.transport.CloseIdleConnections()
}
