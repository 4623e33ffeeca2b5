// Package snowmint gets unique, ordered 64-bit IDs from Snowmint servers, in batches that follow
// demand.
//
//	client, err := snowmint.NewClient(snowmint.Config{URLs: []string{"http://127.0.0.1:7669"}})
//	…
//	id, err := client.Generator("orders").NextID(ctx)
//
// A Client and all that it returns are safe for concurrent use. A call ends when its context does
// or the client's timeout is up, whichever is first.
//
// It is licensed under MIT OR Apache-2.0.
package snowmint

import (
	"crypto/tls"
	"regexp"
	"sync"
	"time"
)

// Config says how to reach the servers. Only URLs is required.
type Config struct {
	// URLs are those of servers that share one store. The first is used until it fails.
	URLs []string
	// Token is the token's secret, for servers that have tokens.
	Token string
	// Timeout is how long a call may wait, over all its tries. Zero means 10 seconds.
	Timeout time.Duration
	// TLSConfig is for https URLs. Set its RootCAs to trust an authority of your own.
	TLSConfig *tls.Config
}

// A Client gets IDs from servers. Make one with [NewClient], and share it.
type Client struct {
	servers    *servers
	generators sync.Map // name → *Generator
	serials    sync.Map // name → *Serials
}

// NewClient checks the config and returns a client. It contacts no server yet.
func NewClient(config Config) (*Client, error) {
	servers, err := newServers(config)
	if err != nil {
		return nil, err
	}
	return &Client{servers: servers}, nil
}

// Close ends the client's connections, and fails waiting and later calls with [ErrClosed].
// It always returns nil.
func (c *Client) Close() error {
	c.servers.close()
	return nil
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$`)

func route(family, name string) (string, error) {
	if !namePattern.MatchString(name) {
		return "", invalid("%q is no namespace's name, which is 1 to 128 letters, digits and ._:-", name)
	}
	return "/v1/" + family + "/" + name, nil
}
