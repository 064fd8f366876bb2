package main

import (
	"context"
	"fmt"
	"net/http"

	"golang.org/x/sync/errgroup"

	"stride/internal/rig/node"
)

const manyBlocks = 10_000

type block struct {
	Host   string `json:"host,omitempty"`
	Prefix string `json:"prefix,omitempty"`
}

// addBlocks blocks hosts and prefixes, half each, that no link points to.
func addBlocks(ctx context.Context, api *node.Client) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for n := range manyBlocks {
		b := block{Host: fmt.Sprintf("b%d.example", n)}
		if n%2 == 1 {
			b = block{Prefix: fmt.Sprintf("https://docs.example/%d/", n)}
		}
		group.Go(func() error {
			if _, err := api.Do(ctx, http.MethodPost, "/api/v1/blocks", b, nil); err != nil {
				return fmt.Errorf("block %s%s: %w", b.Host, b.Prefix, err)
			}
			return nil
		})
	}
	return group.Wait()
}
