// Driver lets the shared cases drive the client. sdk/README.md has the commands.
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"snowmint.invalid/snowmint"
)

func main() {
	var client *snowmint.Client
	var started []chan string
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch words := strings.Split(lines.Text(), "\t"); words[0] {
		case "open":
			var err error
			client, err = open(words[1:])
			fmt.Println(answer(nil, err))
		case "start":
			done := make(chan string, 1)
			started = append(started, done)
			go func(client *snowmint.Client) { done <- answer(call(client, words[1:])) }(client)
			fmt.Println("ok")
		case "join":
			fmt.Println(<-started[0])
			started = started[1:]
		default:
			fmt.Println(answer(call(client, words)))
		}
	}
}

func open(words []string) (*snowmint.Client, error) {
	config := snowmint.Config{
		URLs:    strings.Split(words[0], ","),
		Token:   words[1],
		Timeout: time.Duration(must(strconv.Atoi(words[2]))) * time.Millisecond,
	}
	if words[3] != "" {
		config.TLSConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		config.TLSConfig.RootCAs.AppendCertsFromPEM(must(os.ReadFile(words[3])))
	}
	return snowmint.NewClient(config)
}

func call(client *snowmint.Client, words []string) ([]string, error) {
	ctx, name, word := context.Background(), words[1], words[2]
	switch words[0] {
	case "next":
		generator, ids := client.Generator(name), make([]snowmint.ID, must(strconv.Atoi(word)))
		var err error
		for i := 0; i < len(ids) && err == nil; i++ {
			ids[i], err = generator.NextID(ctx)
		}
		return texts(ids...), err
	case "batch":
		ids, err := client.Generator(name).NextIDs(ctx, must(strconv.Atoi(word)))
		return texts(ids...), err
	case "serials":
		return client.Serials(name).Batch(ctx, word, must(strconv.Atoi(words[3])))
	case "to-public":
		text, err := client.PublicIDs(name).Encode(ctx, must(snowmint.ParseID(word)))
		return texts(text), err
	case "from-public":
		id, err := client.PublicIDs(name).Decode(ctx, word)
		return texts(id), err
	case "decode":
		parts, err := client.Decode(ctx, name, must(snowmint.ParseID(word)))
		return texts[any](parts.Time.UnixMilli(), parts.Fields["worker"], parts.Fields["sequence"]), err
	case "decode-serial":
		parts, err := client.DecodeSerial(ctx, name, word)
		return texts[any](parts.Scope, parts.Period, parts.Number), err
	}
	return nil, fmt.Errorf("there is no command %q", words[0])
}

func answer(words []string, err error) string {
	var refusal *snowmint.Error
	if errors.As(err, &refusal) {
		return "error\t" + refusal.Code + "\t" + refusal.Message
	}
	return strings.Join(append([]string{"ok"}, must(words, err)...), "\t")
}

func texts[T any](values ...T) (words []string) {
	for _, value := range values {
		words = append(words, fmt.Sprint(value))
	}
	return words
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
