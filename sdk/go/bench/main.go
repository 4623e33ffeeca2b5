// Bench measures IDs a second for one caller, beside one INCR for each ID from go-redis.
// It starts its own servers, and is a module of its own so that the client depends on nothing.
//
//	SNOWMINT=PATH go run -C sdk/go/bench .
package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"snowmint.invalid/snowmint"
)

const (
	rounds    = 5
	roundTime = time.Second
)

// Each is named after its kind or its layout. The standard layout can sustain 4,096,000 IDs a
// second. A round may show twice that, since it borrows a second and repays it during the others.
var namespaces = [][]string{
	{"--kind", "segment"},
	{"--layout", "standard"},
	{"--layout", "high-throughput"},
}

type entrant struct {
	name  string
	draw  func() (int64, error)
	rates []float64
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	folder, err := os.MkdirTemp("", "snowmint-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	ctx := context.Background()

	port, err := freePort()
	if err != nil {
		return err
	}
	_, stop, err := start("Ready to accept", "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder)
	if err != nil {
		return err
	}
	defer stop()
	peer := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + port})
	entrants := []*entrant{{name: "INCR", draw: func() (int64, error) { return peer.Incr(ctx, "ids").Result() }}}

	command, store := cmp.Or(os.Getenv("SNOWMINT"), "snowmint"), "--store=sqlite://"+folder+"/ids.db"
	url, stop, err := start("listening on ", command, "serve", store, "--listen=127.0.0.1:0", "--log-level=error")
	if err != nil {
		return err
	}
	defer stop()
	client, err := snowmint.NewClient(snowmint.Config{URLs: []string{url}})
	if err != nil {
		return err
	}
	for _, option := range namespaces {
		if said, err := exec.Command(command, "create", option[1], option[0], option[1], store).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
		generator := client.Generator(option[1])
		entrants = append(entrants, &entrant{name: option[1], draw: func() (int64, error) {
			id, err := generator.NextID(ctx)
			return int64(id), err
		}})
	}
	return compare(entrants)
}

func compare(entrants []*entrant) error {
	for round := range rounds + 1 {
		for _, e := range entrants {
			rate, err := rateOf(e.draw)
			if err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
			if round > 0 { // the first warms up
				e.rates = append(e.rates, rate)
			}
		}
	}
	fmt.Printf("%-16s %10s %10s %10s %6s\n", "", "median", "lowest", "highest", "times")
	for _, e := range entrants {
		slices.Sort(e.rates)
		median := e.rates[rounds/2]
		times := median / entrants[0].rates[rounds/2]
		fmt.Printf("%-16s %10.0f %10.0f %10.0f %6.0f\n", e.name, median, e.rates[0], e.rates[rounds-1], times)
	}
	return nil
}

func rateOf(draw func() (int64, error)) (float64, error) {
	began, count, last := time.Now(), 0, int64(0)
	for ; time.Since(began) < roundTime; count += 1000 {
		for range 1000 {
			id, err := draw()
			if err != nil || id <= last {
				return 0, cmp.Or(err, fmt.Errorf("%d did not rise", id))
			}
			last = id
		}
	}
	return float64(count) / time.Since(began).Seconds(), nil
}

// start starts a server, waits until it prints ready, and returns the rest of that line.
func start(ready, command string, words ...string) (rest string, stop func(), err error) {
	server := exec.Command(command, words...)
	server.Stderr = os.Stderr
	output, err := server.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	if err := server.Start(); err != nil {
		return "", nil, err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, rest, ok := strings.Cut(lines.Text(), ready); ok {
			return rest, func() { server.Process.Kill(); server.Wait() }, nil
		}
	}
	return "", nil, fmt.Errorf("%s ended: %v", command, server.Wait())
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
