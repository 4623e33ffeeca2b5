// Draws IDs with go-redis. Arguments: the port, the token and the protocol's version.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	client := redis.NewClient(&redis.Options{
		Addr:     "127.0.0.1:" + os.Args[1],
		Password: os.Args[2],
		Protocol: must(strconv.Atoi(os.Args[3])),
	})
	fmt.Println(must(client.Incr(ctx, "orders").Result()))
	fmt.Println(must(client.IncrBy(ctx, "orders", 10).Result()))
	for _, pipeline := range []redis.Pipeliner{client.Pipeline(), client.TxPipeline()} {
		first, second := pipeline.Incr(ctx, "orders"), pipeline.Incr(ctx, "orders")
		must(pipeline.Exec(ctx))
		fmt.Println(first.Val(), second.Val())
	}
	fmt.Println(must(client.Incr(ctx, "big").Result()))
	refusal := client.Incr(ctx, "absent").Err().Error()
	fmt.Println(refusal[strings.LastIndex(refusal, "["):])
}
