package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"stride/loadtest"
)

const (
	maxNewLinks  = 1_000_000
	maxLineBytes = 1 << 20
	batchSize    = 1000
)

// An exportedLink holds the fields of an export that decide what a visit gets.
type exportedLink struct {
	loadtest.Link
	Domain       string            `json:"domain"`
	Deleted      bool              `json:"deleted"`
	Disabled     bool              `json:"disabled"`
	PasswordHash string            `json:"password_hash"`
	StartsAt     string            `json:"starts_at"`
	ExpiresAt    string            `json:"expires_at"`
	MaxClicks    int64             `json:"max_clicks"`
	Rules        []json.RawMessage `json:"rules"`
}

// plain reports whether every visit leads to the link's URL, and uses nothing up.
func (l exportedLink) plain() bool {
	return l.URL != "" && l.Domain == "" && !l.Deleted && !l.Disabled && l.PasswordHash == "" &&
		l.StartsAt == "" && l.ExpiresAt == "" && l.MaxClicks == 0 && len(l.Rules) == 0
}

func readLinks(path string, progress io.Writer) ([]loadtest.Link, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the links: %w", err)
	}
	defer file.Close()
	var links []loadtest.Link
	skipped := 0
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLineBytes)
	for n := 1; lines.Scan(); n++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var l exportedLink
		if json.Unmarshal(lines.Bytes(), &l) != nil || l.Code == "" {
			return nil, fmt.Errorf("%s, line %d, is not a link: make the file with stride export --format jsonl", path, n)
		}
		if l.plain() {
			links = append(links, l.Link)
		} else {
			skipped++
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("read %s (a line may be up to 1 MiB): %w", path, err)
	}
	if len(links) == 0 {
		return nil, fmt.Errorf("%s holds no plain link on the default domain: use -new-links", path)
	}
	fmt.Fprintf(progress, "Visiting %d links; %d left out for their settings.\n", len(links), skipped)
	return links, nil
}

// createLinks shortens the same targets on every run, so that the server
// returns the links of an earlier run and makes no more.
func createLinks(ctx context.Context, server, key string, count int) ([]loadtest.Link, error) {
	client := &http.Client{
		Timeout:       time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer client.CloseIdleConnections()
	var links []loadtest.Link
	for len(links) < count {
		var items []string
		for i := len(links); i < min(count, len(links)+batchSize); i++ {
			items = append(items, fmt.Sprintf(`{"url":"https://example.com/strideload/%d"}`, i))
		}
		made, err := createBatch(ctx, client, strings.TrimRight(server, "/"), key, items)
		if err != nil {
			return nil, fmt.Errorf("create the test links (check -server and -api-key): %w", err)
		}
		links = append(links, made...)
	}
	return links, nil
}

func createBatch(ctx context.Context, client *http.Client, server, key string, items []string) ([]loadtest.Link, error) {
	body := strings.NewReader(`{"links":[` + strings.Join(items, ",") + `]}`)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server+"/api/v1/links:batch", body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		Detail  string
		Results []struct {
			Link  loadtest.Link
			Error struct{ Detail string }
		}
	}
	err = json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&answer)
	if err != nil || len(answer.Results) != len(items) {
		return nil, fmt.Errorf("the server answered %d %.200q", response.StatusCode, answer.Detail)
	}
	links := make([]loadtest.Link, len(items))
	for i, result := range answer.Results {
		if links[i] = result.Link; result.Link.Code == "" {
			return nil, fmt.Errorf("the server refused a link: %.200q", result.Error.Detail)
		}
	}
	return links, nil
}
