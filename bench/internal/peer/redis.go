package peer

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"

	"github.com/redis/go-redis/v9"

	"stride/loadtest"
)

// createScript takes a number and stores the link in one round trip, so that a
// create waits for one fsync, not two.
const createScript = `local code = string.format("%x", redis.call("INCR", "/counter"))
redis.call("SET", code, ARGV[1])
return code`

// RedisCommand returns the command line of a Redis that keeps its files in dir.
// A durable one syncs each write before it answers.
func RedisCommand(dir, addr string, durable bool) []string {
	host, port, _ := net.SplitHostPort(addr)
	argv := []string{"redis-server", "--bind", host, "--port", port, "--dir", dir, "--save", ""}
	if durable {
		argv = append(argv, "--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0")
	}
	return argv
}

// FillRedis stores links where the Redis design looks for them.
func FillRedis(ctx context.Context, addr string, links []loadtest.Link) error {
	client := redis.NewClient(&redis.Options{Addr: addr})
	defer client.Close()
	pipe := client.Pipeline()
	for _, link := range links {
		pipe.Set(ctx, link.Code, link.URL, 0)
	}
	_, err := pipe.Exec(ctx)
	return err
}

// serveRedis is the textbook shortener, with a Redis connection for each client.
func serveRedis(addr, redisAddr string) error {
	s := textbook{redis.NewClient(&redis.Options{Addr: redisAddr, PoolSize: 64}), redis.NewScript(createScript)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{code}", s.visit)
	mux.HandleFunc("POST /api/v1/links", s.create)
	return http.ListenAndServe(addr, mux)
}

type textbook struct {
	redis  *redis.Client
	script *redis.Script
}

func (s textbook) visit(w http.ResponseWriter, r *http.Request) {
	target, err := s.redis.Get(r.Context(), r.PathValue("code")).Result()
	w.Header().Set("Cache-Control", "no-store")
	switch {
	case errors.Is(err, redis.Nil):
		w.WriteHeader(http.StatusNotFound)
	case err != nil:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		w.Header().Set("Location", target)
		w.WriteHeader(http.StatusFound)
	}
}

func (s textbook) create(w http.ResponseWriter, r *http.Request) {
	var link loadtest.Link
	err := json.NewDecoder(r.Body).Decode(&link)
	if err == nil {
		_, err = url.ParseRequestURI(link.URL)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if link.Code, err = s.script.Run(r.Context(), s.redis, []string{"/counter"}, link.URL).Text(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	_ = json.NewEncoder(w).Encode(link) // the client checks what it gets
}
