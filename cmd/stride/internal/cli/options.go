package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"stride/internal/api"
)

// optionFlags are a link's options, for shorten and edit alike.
type optionFlags struct {
	flags    *pflag.FlagSet
	options  api.Options
	password string

	starts, expires string
	rules           []string
}

func addOptionFlags(flags *pflag.FlagSet) *optionFlags {
	f := &optionFlags{flags: flags}
	flags.StringVar(&f.options.Title, "title", "", "a `text` to know the link by")
	flags.StringSliceVar(&f.options.Tags, "tag", nil, "`tags`; repeat it or use commas")
	flags.BoolVar(&f.options.Disabled, "disabled", false, "answer 410 until the link is enabled")
	flags.StringVar(&f.starts, "starts-at", "", "answer 404 before this `time`: 2027-03-01T09:00:00Z, a date (UTC), or 36h or 7d from now")
	flags.StringVar(&f.expires, "expires-at", "", "answer 410 from this `time` on")
	flags.IntVar(&f.options.RedirectStatus, "redirect-status", 302, "301, 302, 307 or 308")
	flags.BoolVar(&f.options.ForwardQuery, "forward-query", false, "add a visit's query to the target's")
	flags.BoolVar(&f.options.ForwardPath, "forward-path", false, "add what follows the code in a visit's path to the target's")
	flags.StringArrayVar(&f.rules, "rule", nil, "a `rule` such as device=ios,language=de,country=AT,url=https://example.com/at; repeat it, in order")
	flags.Int64Var(&f.options.MaxClicks, "max-clicks", 0, "answer 410 a moment after this `count` of clicks; 0 for no limit")
	secretFlag(flags, &f.password, "password", "ask visitors for this `password`")
	return f
}

func (f *optionFlags) read() (o api.Options, err error) {
	o = f.options
	if o.StartsAt, err = parseTime("--starts-at", f.starts, time.Now()); err != nil {
		return o, err
	}
	if o.ExpiresAt, err = parseTime("--expires-at", f.expires, time.Now()); err != nil {
		return o, err
	}
	for _, text := range f.rules {
		if text == "" {
			continue
		}
		rule, err := parseRule(text)
		if err != nil {
			return o, err
		}
		o.Rules = append(o.Rules, rule)
	}
	return o, nil
}

// patch sets the options whose flags were given. An empty value removes one.
func (f *optionFlags) patch() (p api.Patch, err error) {
	o, err := f.read()
	p.Title, p.Tags, p.Rules = given(f.flags, "title", &o.Title), given(f.flags, "tag", &o.Tags), given(f.flags, "rule", &o.Rules)
	p.StartsAt, p.ExpiresAt = given(f.flags, "starts-at", &o.StartsAt), given(f.flags, "expires-at", &o.ExpiresAt)
	p.Disabled, p.RedirectStatus = given(f.flags, "disabled", &o.Disabled), given(f.flags, "redirect-status", &o.RedirectStatus)
	p.ForwardQuery, p.ForwardPath = given(f.flags, "forward-query", &o.ForwardQuery), given(f.flags, "forward-path", &o.ForwardPath)
	p.MaxClicks = given(f.flags, "max-clicks", &o.MaxClicks)
	if f.password != "" || f.flags.Changed("password") {
		p.Password = &f.password
	}
	return p, err
}

// given returns value only if its flag was set.
func given[T any](flags *pflag.FlagSet, name string, value *T) *T {
	if flags.Changed(name) {
		return value
	}
	return nil
}

func parseTime(flag, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	if days, found := strings.CutSuffix(text, "d"); found {
		if count, err := strconv.ParseUint(days, 10, 16); err == nil {
			return now.AddDate(0, 0, int(count)), nil
		}
	}
	if span, err := time.ParseDuration(text); err == nil && span > 0 {
		return now.Add(span), nil
	}
	return time.Time{}, fmt.Errorf("%s %q is not a time with its zone (2027-03-01T09:00:00Z), a date, or a span such as 36h or 7d", flag, text)
}

// parseRule takes all that follows url= as the URL, commas too.
func parseRule(text string) (rule api.Rule, err error) {
	fields := map[string]*string{"device": &rule.Device, "language": &rule.Language, "country": &rule.Country}
	for rest := text; rest != ""; {
		name, value, _ := strings.Cut(strings.TrimSpace(rest), "=")
		if name == "url" {
			rule.URL = value
			return rule, nil
		}
		if fields[name] == nil {
			return rule, fmt.Errorf("--rule %.100q: %.20q is not device, language, country or url", text, name)
		}
		*fields[name], rest, _ = strings.Cut(value, ",")
	}
	return rule, errors.New("a --rule must end with url=")
}
