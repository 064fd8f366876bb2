package linkfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"stride/internal/sheet"
)

// field is something that a column can hold.
type field int

const (
	fieldURL field = iota
	fieldShortURL
	fieldCustomURL
	fieldCode
	fieldDomain
	fieldTitle
	fieldTags
	fieldCreated
	fieldClicks
	fieldStarts
	fieldExpires
	fieldMaxClicks
	fieldDisabled
	fieldDeleted
	fieldPassword
	fieldStatus
	// These are read only from our own exports.
	fieldFormat
	fieldCreatedBy
	fieldUnlisted
	fieldRedirectStatus
	fieldForwardQuery
	fieldForwardPath
	fieldRules
	fieldPasswordHash
	fieldUsedUp
	fieldErased
	fieldCount
)

// fieldNames gives each field's own name, and then others that it goes by, best first.
var fieldNames = [fieldCount]string{
	fieldURL:       "url longurl longlink destinationurl destination targeturl target originalurl original redirecturl url link urls links",
	fieldShortURL:  "short_url shortlink shortenedurl bitlink short link url",
	fieldCustomURL: "custom_url customlink customlinks custombitlink custombitlinks",
	fieldCode:      "code shortcode keyword slashtag slug customslug alias backhalf",
	fieldDomain:    "domain shortdomain",
	fieldTitle:     "title description",
	fieldTags:      "tags tag",
	fieldCreated:   "created_at datecreated created createdon creationdate timestamp date",
	fieldClicks:    "clicks totalclicks clickcount engagements totalengagements hits visits visitcount visitscount visitssummarytotal",
	fieldStarts:    "starts_at validsince metavalidsince",
	fieldExpires:   "expires_at expirein expires expirationdate validuntil metavaliduntil",
	fieldMaxClicks: "max_clicks maxvisits metamaxvisits",
	fieldDisabled:  "disabled banned",
	fieldDeleted:   "deleted isdeleted",
	fieldPassword:  "password haspassword",
	fieldStatus:    "status",

	fieldFormat: "stride_export", fieldCreatedBy: "created_by", fieldUnlisted: "unlisted", fieldRedirectStatus: "redirect_status",
	fieldForwardQuery: "forward_query", fieldForwardPath: "forward_path", fieldRules: "rules", fieldPasswordHash: "password_hash",
	fieldUsedUp: "used_up", fieldErased: "erased",
}

func (f field) String() string {
	name, _, _ := strings.Cut(fieldNames[f], " ")
	return name
}

// errorColumn leads a file of refused rows, and is no part of them.
const errorColumn = "import_error"

// fold makes "Long URL", "long_url" and "longUrl" one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name[:min(len(name), 200)]))
}

// layout says which column holds each field.
type layout struct {
	names      []string
	folded     []string
	columns    [fieldCount]int // counted from 1
	score      int             // how many columns are understood
	headerLine int             // 0 without a header
	above      int             // rows above the header
	guarded    bool            // a cell may have an apostrophe in front of a formula
}

func newLayout(names []string) *layout {
	l := &layout{names: names, guarded: true}
	for _, name := range names {
		l.folded = append(l.folded, fold(name))
	}
	for f := range fieldCount {
		aliases := strings.Fields(strings.ReplaceAll(fieldNames[f], "_", ""))
		switch {
		case f == fieldURL:
			aliases = aliases[1:] // beside a destination, a plain "url" is the short one
		case f > fieldFormat && !l.own(), f == fieldStatus && l.shortener() != "Bitly":
			continue
		case f == fieldShortURL && l.named("source", "target"):
			aliases = append(aliases, "source")
		case f == fieldCode && l.named("address", "target"):
			aliases = append(aliases, "address")
		}
		for _, alias := range aliases {
			if column := slices.Index(l.folded, alias) + 1; column > 0 && !slices.Contains(l.columns[:], column) {
				l.columns[f], l.score = column, l.score+1
				break
			}
		}
	}
	return l
}

func (l *layout) has(f field) bool { return l.columns[f] > 0 }

func (l *layout) reads(column int) bool { return slices.Contains(l.columns[:], column) }

func (l *layout) own() bool { return l.has(fieldFormat) }

func (l *layout) named(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(l.folded, name) })
}

// shortener returns whose export has these columns, or "".
func (l *layout) shortener() string {
	switch {
	case l.own():
		return "Stride export"
	case l.named("bitlink"), l.named("customlink"), l.named("link", "engagements"), l.named("custombitlinks"):
		return "Bitly"
	case l.named("keyword", "url", "timestamp"), l.named("source", "target", "hits"):
		return "YOURLS"
	case l.named("shortcode", "longurl"):
		return "Shlink"
	case l.named("shortlink", "destinationurl"):
		return "Dub"
	case l.named("slashtag"):
		return "Rebrandly"
	case l.named("address", "target"):
		return "Kutt"
	}
	return ""
}

// choose applies --column, each FIELD=NAME or FIELD=NUMBER, or FIELD= to read no such column.
func (l *layout) choose(choices []string) error {
	for _, choice := range choices {
		name, wanted, found := strings.Cut(choice, "=")
		f := field(slices.IndexFunc(fieldNames[:fieldFormat], func(names string) bool { return fold(strings.Fields(names)[0]) == fold(name) }))
		if !found || f < 0 {
			return fmt.Errorf("--column %.60q must be FIELD=COLUMN, with a field such as url, code, short_url, domain, title, tags, created_at or clicks", choice)
		}
		column, err := strconv.Atoi(wanted)
		if err == nil && l.named(fold(errorColumn)) {
			column++
		} else if err != nil && wanted != "" {
			column = slices.Index(l.folded, fold(wanted)) + 1
		}
		if wanted != "" && (column < 1 || column > len(l.names)) {
			return fmt.Errorf("--column %.60q: the file has no such column; it has %.300s", choice, strings.Join(l.names, ", "))
		}
		if other := slices.Index(l.columns[:], column); other >= 0 {
			l.columns[other] = 0
		}
		l.columns[f] = column
	}
	if !l.has(fieldURL) {
		return errors.New("no column is left for the URLs; name one with --column url=NAME")
	}
	return nil
}

// findHeader returns the row with the most known names, one of which must be the target's.
func findHeader(rows []record) (best *layout) {
	dataAbove := false
	for i, r := range rows {
		if slices.ContainsFunc(r.cells, isURL) {
			if dataAbove = true; best != nil && best.score > 1 && isURL(r.cell(best.columns[fieldURL])) {
				break // the table has begun, and a better header below must not hide its rows
			}
			continue
		}
		// A lone "link" below some URLs is a bad row, not the start of a table.
		if l := newLayout(r.cells); l.has(fieldURL) && (l.score > 1 || !dataAbove) && (best == nil || l.score > best.score ||
			l.score == best.score && len(l.names) > len(best.names) && !dataAbove) {
			best, l.headerLine, l.above = l, r.line, i
		}
	}
	return best
}

// layoutByContent is for a table whose column of targets has no name that we know.
func layoutByContent(rows []record, choices []string) (*layout, error) {
	first := slices.IndexFunc(rows, func(r record) bool { return slices.ContainsFunc(r.cells, isURL) })
	if first < 0 {
		return nil, errors.New("no column holds URLs")
	}
	width := len(rows[first].cells)
	l := newLayout(make([]string, width))
	if first > 0 && len(rows[first-1].cells) >= width {
		l = newLayout(rows[first-1].cells)
		l.headerLine, l.above = rows[first-1].line, first-1
	}
	var withURLs, withText []int
	for column := range width {
		urls, texts := 0, 0
		for _, r := range rows[first:] {
			if cell := r.cell(column + 1); isURL(cell) {
				urls++
			} else if cell != "" {
				texts++
			}
		}
		if urls > texts && !slices.Contains(l.columns[:], column+1) {
			withURLs = append(withURLs, column+1)
		} else if urls+texts > 0 {
			withText = append(withText, column+1)
		}
	}
	if len(withURLs) == 1 && (l.headerLine > 0 || len(withText) == 0) {
		l.columns[fieldURL] = withURLs[0]
	}
	err := l.choose(choices)
	switch {
	case err == nil || len(choices) > 0:
	case l.headerLine == 0:
		err = fmt.Errorf("line %d has %d columns, and the file has no header; say what they hold, as in --column url=%d and perhaps --column code=N, or if each line is one URL, use --delimiter none",
			rows[first].line, width, cmp.Or(append(withURLs, 1)...))
	default:
		err = fmt.Errorf("cannot tell which of the columns %.300s holds the targets; name it with --column url=NAME", strings.Join(l.names, ", "))
	}
	if l.headerLine == 0 {
		for f, column := range l.columns {
			if column > 0 {
				l.names[column-1] = field(f).String()
			}
		}
	}
	return l, err
}

// adopt makes a layout the file's. Unless it is a shortener's, the first kind that is not empty names the format.
func (f *File) adopt(l *layout, kinds ...string) {
	f.layout, f.Own, f.Format = l, l.own(), cmp.Or(l.shortener(), cmp.Or(kinds...))
	if l.above > 0 {
		f.note("The header is on line %d; what stands above it was skipped.", l.headerLine)
	}
	f.leaveOut(l)
}

func (f *File) leaveOut(l *layout) {
	for i, name := range l.names {
		if name = trim(name); name == "" || name == errorColumn || l.reads(i+1) || len(f.unused) == 20 {
			continue
		}
		if quoted := fmt.Sprintf("%.40q", name); !slices.Contains(f.unused, quoted) {
			f.unused = append(f.unused, quoted)
		}
	}
}

// settleHeader applies --column. Without it, a lone "link" beside other URLs may be the short one.
func (f *File) settleHeader(l *layout, sample []record) error {
	target := l.columns[fieldURL] - 1
	if len(f.options.Columns) > 0 || f.options.OnlyURLs || l.has(fieldShortURL) || l.has(fieldCode) ||
		!slices.Contains([]string{"url", "urls", "link", "links"}, l.folded[target]) {
		return l.choose(f.options.Columns)
	}
	rows := sample[l.above+1:]
	for i, name := range l.names {
		urls := 0
		for _, r := range rows {
			if isURL(r.cell(i + 1)) {
				urls++
			}
		}
		if urls*2 > len(rows) && !l.reads(i+1) {
			return fmt.Errorf("the columns %.40q and %.40q both hold URLs; name the targets with --column url=NAME, and any short links with --column short_url=NAME", l.names[target], name)
		}
	}
	return nil
}

// isHeader reports whether a row further down starts another table.
func isHeader(cells []string) bool {
	if slices.ContainsFunc(cells, func(cell string) bool { return isURL(cell) || strings.ContainsAny(cell, "0123456789") }) {
		return false
	}
	l := newLayout(cells)
	return l.has(fieldURL) && l.score > 1
}

// offer passes a table's row on, unless it is blank or repeats the header.
func (l *layout) offer(r record, visit func(record) error) error {
	if r.layout = l; r.err == nil && (isBlank(r.cells) || l.headerLine > 0 && slices.Equal(r.cells, l.names)) {
		return nil
	}
	switch {
	case r.err != nil:
	case l.headerLine > 0 && isHeader(r.cells):
		if slices.Equal(newLayout(r.cells).folded, l.folded) {
			return nil
		}
		return fmt.Errorf("line %d is a header other than that on line %d, so another table starts there; give each table a file of its own", r.line, l.headerLine)
	case len(r.cells) > len(l.names) && !isBlank(r.cells[len(l.names):]):
		r.err = fmt.Errorf("the row has %d cells and the header %d; a cell that holds the separator needs quotes", len(r.cells), len(l.names))
	case slices.ContainsFunc(l.columns[:], func(column int) bool {
		return column > 0 && column <= len(r.cells) && !utf8.ValidString(r.cells[column-1])
	}):
		r.err = errors.New("the row is not UTF-8, though others are; mend it, or name the file's encoding with --encoding")
	}
	return visit(r)
}

func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == 0x1a || r == '\ufeff' || r == '\u200b' })
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return trim(cell) != "" })
}

func isURL(cell string) bool {
	start := strings.ToLower(trim(cell[:min(len(cell), 20)]))
	return strings.HasPrefix(start, "http://") || strings.HasPrefix(start, "https://") || strings.HasPrefix(start, "www.")
}

// mayBeURL also allows example.com/page.
func mayBeURL(cell string) bool {
	host, _, _ := strings.Cut(trim(cell), "/")
	return isURL(cell) || strings.ContainsAny(strings.Trim(host, ".:"), ".:") && !strings.ContainsAny(host, " ,;\t<\x00")
}

func (r *record) cell(column int) string {
	if column < 1 || column > len(r.cells) {
		return ""
	}
	return trim(r.cells[column-1])
}

// get returns a field's text, or "" if the row has none.
func (r *record) get(f field) string {
	cell := r.cell(r.layout.columns[f])
	if r.layout.guarded {
		cell = sheet.Unguard(cell)
	}
	// Databases export these for no value. A code might be spelt so, but no database would then let it be empty.
	if (cell == "NULL" || cell == `\N`) && !r.layout.own() && f != fieldCode {
		return ""
	}
	return cell
}
