package linkfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// wholeLine is the delimiter of a file with one column, where a comma belongs to the URL.
const wholeLine = '\n'

// maxRowLines bounds the lines that a quoted cell may span.
const maxRowLines = 100

var (
	errOpenQuote  = errors.New("a quote is opened and never closed")
	errStrayQuote = errors.New("text follows a closing quote; inside quotes, write a quote twice")
	errLongRow    = fmt.Errorf("the row is longer than the limit of %d MiB", maxRowBytes>>20)
)

// split reads one row. Unlike encoding/csv it lets its caller go on after an unclosed quote.
func split(row string, delimiter byte) (cells []string, err error) {
	for len(cells) <= maxColumns {
		var cell string
		if quoted, ok := strings.CutPrefix(strings.TrimLeft(row, " "), `"`); ok {
			if cell, row, err = unquote(quoted); err != nil {
				return nil, err
			}
			if row = strings.TrimLeft(row, " "); row != "" && row[0] != delimiter {
				return nil, errStrayQuote
			}
		} else if end := strings.IndexByte(row, delimiter); end >= 0 {
			cell, row = row[:end], row[end:]
		} else {
			cell, row = row, ""
		}
		if cells = append(cells, cell); row == "" {
			return cells, nil
		}
		row = row[1:]
	}
	if strings.Trim(row, string(delimiter)) == "" { // as after formatting a whole row in a spreadsheet
		return cells, nil
	}
	return nil, fmt.Errorf("the row has more than the limit of %d cells", maxColumns)
}

// unquote reads on from behind an opening quote.
func unquote(text string) (cell, rest string, err error) {
	for end := 0; ; end += 2 {
		next := strings.IndexByte(text[end:], '"')
		if next < 0 {
			return "", "", errOpenQuote
		}
		if end += next; !strings.HasPrefix(text[end+1:], `"`) {
			return strings.ReplaceAll(text[:end], `""`, `"`), text[end+1:], nil
		}
	}
}

// readRow returns the row that starts with a line. After a fault it takes that line alone, so that
// one stray quote cannot swallow the rows below it.
func (r *lines) readRow(first line, delimiter byte, width int) record {
	row := record{line: first.number}
	if first.tooLong {
		row.cells, row.err = []string{first.text[:1000]}, errLongRow
		return row
	}
	if row.cells, row.err = split(first.text, delimiter); errors.Is(row.err, errOpenQuote) && delimiter != wholeLine {
		if cells := r.continueRow(first.text, delimiter, width); cells != nil {
			return record{line: first.number, cells: cells}
		}
	}
	if row.err != nil && strings.Contains(first.text, `\"`) { // as MySQL writes a quote
		if cells, err := split(strings.NewReplacer(`\\`, `\`, `\"`, `""`).Replace(first.text), delimiter); err == nil && len(cells) == width {
			return record{line: first.number, cells: cells}
		}
	}
	switch {
	case row.err != nil: // some programs quote nothing, so a quote may be just text
		if row.cells = strings.SplitN(first.text, string(delimiter), maxColumns); len(row.cells) == width && errors.Is(row.err, errStrayQuote) {
			row.err = nil
		}
	case first.unended && len(row.cells) < width && !isBlank(row.cells):
		row.err = errors.New("the file ends within this row, so it may be cut short")
	}
	return row
}

func (r *lines) continueRow(text string, delimiter byte, width int) []string {
	// A line with a URL in the same place as the first is a row of its own, whatever quotes come later.
	urlPlace := func(text string) int {
		if cells := strings.SplitN(text, string(delimiter), maxColumns); len(cells) >= width {
			return slices.IndexFunc(cells, isURL)
		}
		return -1
	}
	var taken []line
	place := urlPlace(text)
	for len(taken) < maxRowLines && len(text) < maxRowBytes {
		l, err := r.next()
		if err != nil { // it comes again
			break
		}
		if taken, text = append(taken, l), text+"\n"+l.text; place >= 0 && urlPlace(l.text) == place {
			break
		} else if !strings.Contains(l.text, `"`) {
			continue
		}
		cells, err := split(text, delimiter)
		if err == nil && len(cells) == width {
			return cells
		} else if !errors.Is(err, errOpenQuote) {
			break
		}
	}
	r.ahead = append(taken, r.ahead...)
	return nil
}

func (f *File) openText(text text, sample []line) error {
	delimiter, l, err := f.findTable(sample)
	if err != nil {
		return err
	}
	kind := map[byte]string{wholeLine: "list of URLs", '\t': "TSV"}[delimiter]
	f.adopt(l, kind, "CSV")
	f.records = func(visit func(record) error) error {
		in := newLines(text())
		return in.each(func(first line) error {
			if first.number <= l.headerLine {
				return nil
			}
			return l.offer(in.readRow(first, delimiter, len(l.names)), visit)
		})
	}
	return nil
}

// findTable chooses the delimiter under which the file has the best header.
func (f *File) findTable(sample []line) (delimiter byte, best *layout, err error) {
	delimiters := []byte{'\t', ',', ';', '|', wholeLine}
	if named, given := map[string]byte{"tab": '\t', "comma": ',', "semicolon": ';', "pipe": '|', "none": wholeLine}[f.options.Delimiter]; given {
		delimiters = []byte{named}
	}
	tables := map[byte][]record{}
	for _, d := range delimiters {
		for _, l := range sample {
			if cells, err := split(l.text, d); err == nil && !isBlank(cells) {
				tables[d] = append(tables[d], record{line: l.number, cells: cells})
			}
		}
		if l := findHeader(tables[d]); l != nil && (len(l.names) > 1 || d == wholeLine) && (best == nil || l.score > best.score) {
			delimiter, best = d, l
		}
	}
	if best != nil {
		return delimiter, best, f.settleHeader(best, tables[delimiter])
	}
	for _, d := range delimiters {
		if d == wholeLine || len(delimiters) > 1 && !hasColumns(tables[d], d) {
			continue
		}
		// Where only URLs are expected, lines that can each be one are.
		l, err := layoutByContent(tables[d], f.options.Columns)
		if err == nil || !f.options.OnlyURLs || len(delimiters) == 1 || slices.ContainsFunc(sample, func(l line) bool { return !isOneURL(l.text) }) {
			return d, l, err
		}
	}
	if !f.options.OnlyURLs && !slices.ContainsFunc(tables[wholeLine], func(r record) bool { return mayBeURL(r.cells[0]) }) {
		return 0, nil, errors.New("the file has neither a column named as URLs are, such as url, target or destination, nor a URL on each line; name the column with --column url=NAME")
	}
	list := newLayout([]string{"url"})
	return wholeLine, list, list.choose(f.options.Columns)
}

// hasColumns reports whether a delimiter splits the rows alike, and so is no part of their URLs.
func hasColumns(rows []record, delimiter byte) bool {
	var withURL []record
	for _, r := range rows {
		if slices.ContainsFunc(r.cells, isURL) || len(r.cells) == 1 && mayBeURL(r.cells[0]) {
			withURL = append(withURL, r)
		}
	}
	if len(withURL) == 0 || len(rows) == 1 && isOneURL(strings.Join(rows[0].cells, string(delimiter))) {
		return false
	}
	widths := map[int]int{}
	for _, r := range withURL {
		widths[len(r.cells)]++
	}
	for width, count := range widths {
		if width > 1 && count*4 > len(withURL)*3 {
			return true
		}
	}
	return false
}

func isOneURL(text string) bool { return isURL(text) && !strings.ContainsAny(trim(text), " \t\"") }
