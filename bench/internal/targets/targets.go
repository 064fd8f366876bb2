// Package targets supplies the URLs that the benchmarks shorten.
package targets

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
)

// MinDistinct is the fewest URLs that a file may hold. A list is used round and
// round, and a short one would put copies of a URL in one storage block, where
// they would compress to nothing.
const MinDistinct = 10_000

// Read returns the distinct URLs of a file, one a line, in a fixed shuffled
// order, so that sorted neighbours do not flatter compression either.
func Read(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the URLs: %w", err)
	}
	var urls []string
	for line := range strings.Lines(string(text)) {
		if url := strings.TrimSpace(line); url != "" {
			urls = append(urls, url)
		}
	}
	slices.Sort(urls)
	if urls = slices.Compact(urls); len(urls) < MinDistinct {
		return nil, fmt.Errorf("%s holds %d distinct URLs: give at least %d, or repeats would flatter compression",
			path, len(urls), MinDistinct)
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(urls), func(i, j int) { urls[i], urls[j] = urls[j], urls[i] })
	return urls, nil
}

// Generate returns a plausible URL: an article, product, video or document,
// sometimes with campaign parameters. Each serial gives a different one, which
// needs no normalising and no escaping in JSON.
func Generate(serial uint64) string {
	r := rand.New(rand.NewPCG(serial, 2))
	id := strconv.FormatUint(serial, 36)
	url := "https://" + pick(r, "www.", "www.", "", "", "blog.", "shop.", "docs.") + word(r) + word(r) +
		pick(r, ".com", ".com", ".com", ".org", ".net", ".io", ".de", ".co.uk")
	switch r.IntN(4) {
	case 0:
		url += fmt.Sprintf("/%d/%02d/%s-%s-%s-%s", 2015+r.IntN(11), 1+r.IntN(12), word(r), word(r), word(r), id)
	case 1:
		url += "/products/" + word(r) + "-" + id
	case 2:
		url += "/watch/" + strconv.FormatUint(r.Uint64()>>24, 36) + "-" + id
	default:
		url += "/" + word(r) + "/" + word(r) + "-" + id + pick(r, "", "/", ".html", ".pdf")
	}
	if r.IntN(5) == 0 {
		url += "?utm_source=" + pick(r, "newsletter", "twitter", "linkedin", "qr") + "&utm_campaign=" + word(r)
	}
	return url
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// word returns one to three pronounceable syllables.
func word(r *rand.Rand) string {
	var w []byte
	for range 1 + r.IntN(3) {
		w = append(w, "bcdfghklmnprstvw"[r.IntN(16)], "aeiou"[r.IntN(5)])
		w = append(w, pick(r, "", "", "n", "r", "s", "t")...)
	}
	return string(w)
}
