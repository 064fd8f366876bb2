package cli

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"stride/internal/api"
)

// shownLines is how much of each breakdown a table has.
const shownLines = 10

func statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats [CODE_OR_SHORT_URL]",
		Short:   "Print the clicks of a link, of a tag or of all links",
		Example: "  stride stats sale --interval hour\n  stride stats --tag spring --csv > spring.csv\n  stride stats --by tag",
		Args:    needs("at most one code or short URL", 0, 1),
	}
	flags := cmd.Flags()
	tag, by := flags.String("tag", "", "only links with this `tag`"), flags.String("by", "", "give one total for each \"tag\", or as CSV for each \"link\"")
	interval := flags.String("interval", "day", "the series goes by \"hour\" or by \"day\", in UTC")
	from, to := flags.String("from", "", "first `date` or time of the series"), flags.String("to", "", "last `date` or time of the series (default: now)")
	top, csv := flags.Uint("top", 10, "`count` of top links"), flags.Bool("csv", false, "print CSV")
	return linkCommand(cmd, func(s *session, args []string) (err error) {
		request := api.Request{Method: http.MethodGet, Path: "/stats", Query: url.Values{"tag": {*tag}, "domain": {s.domain}}}
		switch {
		case len(args) > 0 && *tag+*by != "":
			return errors.New("--tag and --by go without a link")
		case *by == "link":
			request.Path = "/stats/links.csv"
			return s.pipe(s.OutOrStdout(), request)
		case *by == "tag" && !*csv && *tag+s.domain == "":
			return s.printTags()
		case *by != "":
			return errors.New("--by is link, or else tag without --tag, --domain and --csv")
		case len(args) == 0:
			request.Query.Set("top", strconv.Itoa(int(*top)))
		default:
			request, err = s.linkRequest(http.MethodGet, args[0], "/stats")
		}
		if err = cmp.Or(err, addTime(request.Query, "from", *from), addTime(request.Query, "to", *to)); err != nil {
			return err
		}
		if request.Query.Set("interval", *interval); *csv {
			request.Path += ".csv"
		}
		if *csv || s.json {
			return s.pipe(s.OutOrStdout(), request)
		}
		overview, err := api.Ask[api.Overview](s.Context(), s.client, request)
		if err != nil {
			return err
		}
		return printTable(s.OutOrStdout(), statsRows(&overview))
	})
}

func addTime(query url.Values, name, text string) error {
	if text == "" || query == nil {
		return nil
	}
	t, err := parseTime("--"+name, text, time.Now())
	if err != nil || !strings.Contains(text, "-") {
		return errors.New("--" + name + " must be a date (2027-03-01) or a time with its zone (2027-03-01T09:00:00Z)")
	}
	query.Set(name, t.Format(time.RFC3339))
	return nil
}

func (s *session) printTags() error {
	tags, err := collect(s, api.Request{Method: http.MethodGet, Path: "/stats/tags"}, func(page api.TagTotals) ([]api.TagTotal, string) { return page.Tags, page.NextCursor })
	if err != nil {
		return err
	}
	return printAll(s, tags, []string{"TAG", "LINKS", "CLICKS", "BOTS"}, func(t api.TagTotal) []string {
		return []string{t.Tag, humanize.Comma(t.Links), humanize.Comma(t.Clicks), humanize.Comma(t.Bots)}
	})
}

// statsRows leaves out what is zero.
func statsRows(o *api.Overview) [][]string {
	rows := [][]string{{"BY", "NAME", "CLICKS"}, {"total", "people", humanize.Comma(o.Clicks)}}
	add := func(by, name string, clicks int64) {
		if clicks > 0 {
			rows = append(rows, []string{by, cmp.Or(name, "(none)"), humanize.Comma(clicks)})
		}
	}
	add("total", "bots", o.Bots)
	add("total", "imported", o.ImportedClicks)
	add("total", "dropped", o.Dropped)
	for _, point := range o.Series {
		if o.Interval == "day" {
			add(o.Interval, point.Time.Format(time.DateOnly), point.Clicks)
		} else {
			add(o.Interval, showTime(point.Time), point.Clicks)
		}
	}
	for by, lines := range o.Breakdowns() {
		for _, line := range lines[:min(len(lines), shownLines)] {
			add(by, line.Name, line.Clicks)
		}
	}
	for _, l := range o.Top {
		add("link", l.ShortURL, l.Clicks)
	}
	return rows
}
