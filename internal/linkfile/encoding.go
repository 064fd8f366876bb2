package linkfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// text gives a file from its start, as UTF-8.
type text func() io.Reader

func (f *File) decode(data *io.SectionReader) (text, error) {
	whole := func() io.Reader { return io.NewSectionReader(data, 0, data.Size()) }
	start := make([]byte, 1024)
	size, _ := io.ReadFull(whole(), start)
	from, err := f.chooseEncoding(start[:size], whole())
	if from == nil { // bytes that are not UTF-8 stay as they are, so that their rows are refused
		return whole, err
	}
	return func() io.Reader { return from.NewDecoder().Reader(whole()) }, nil
}

// chooseEncoding returns nil for UTF-8.
func (f *File) chooseEncoding(start []byte, whole io.Reader) (encoding.Encoding, error) {
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch has := func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) }; {
	case has("\xef\xbb\xbf"):
		return nil, nil
	case has("\xff\xfe\x00\x00"), has("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM), nil
	case has("\xfe\xff"), !has("\xff\xfe") && zeros[0] > len(start)/4 && zeros[1] < zeros[0]/4:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case has("\xff\xfe"), zeros[1] > len(start)/4 && zeros[0] < zeros[1]/4:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case f.options.Encoding != "":
		named, err := htmlindex.Get(f.options.Encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %.40q is not a name such as utf-8, windows-1251 or shift_jis", f.options.Encoding)
		} else if named == unicode.UTF8 {
			return nil, nil
		}
		return named, nil
	}
	return f.guessEncoding(whole)
}

// guessEncoding tells UTF-8 from Windows-1252, and that from the many encodings that look like it.
// Western text has its accented letters in ones and twos; other scripts fill whole words.
func (f *File) guessEncoding(whole io.Reader) (encoding.Encoding, error) {
	const rareInTheWest = "\x81\x83\x86\x87\x88\x89\x8d\x8f\x90\x98\x9d\xa4\xa5\xa6\xa8\xac\xaf\xb3\xb8\xb9"
	var valid, invalid, firstLine int
	western := true
	for lines := newLines(whole); ; {
		l, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if utf8.ValidString(l.text) || l.tooLong {
			if strings.ContainsFunc(l.text, func(r rune) bool { return r >= utf8.RuneSelf }) {
				valid++
			}
			continue
		}
		if invalid++; invalid == 1 {
			firstLine = l.number
		}
		letters := 0
		for _, b := range []byte(l.text) {
			if letters++; b < 0xa1 {
				letters = 0
			}
			western = western && letters < 3 && strings.IndexByte(rareInTheWest, b) < 0
		}
	}
	switch {
	case invalid <= valid:
		return nil, nil
	case valid > 0 || !western:
		return nil, fmt.Errorf("line %d is not UTF-8, and the file does not look like Windows-1252; save it as UTF-8, or name its encoding, as in --encoding windows-1251", firstLine)
	}
	f.note("The file is not UTF-8, and was read as Windows-1252; --encoding changes that.")
	return charmap.Windows1252, nil
}

// line is a line of text without its end.
type line struct {
	number int
	text   string
	// tooLong is set if the text is only its start, and unended if the file stops within it.
	tooLong, unended bool
}

func (l *line) blank() bool {
	text := trim(l.text)
	return text == "" || strings.HasPrefix(text, "```") && len(text) < 16
}

// lines splits at LF, CRLF and CR.
type lines struct {
	in     *bufio.Reader
	number int
	buf    []byte
	ahead  []line // given back, to be read first
}

func newLines(in io.Reader) *lines { return &lines{in: bufio.NewReaderSize(in, 64<<10)} }

func (r *lines) next() (l line, err error) {
	if len(r.ahead) > 0 {
		l, r.ahead = r.ahead[0], r.ahead[1:]
		return l, nil
	}
	r.buf = r.buf[:0]
	for end := -1; end < 0; {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) && len(r.buf) > 0 {
			l.unended = true
			break
		} else if err != nil {
			return l, err
		}
		chunk, _ := r.in.Peek(r.in.Buffered())
		if end = bytes.IndexAny(chunk, "\r\n"); end >= 0 {
			chunk = chunk[:end]
		}
		room := maxRowBytes - len(r.buf)
		r.buf, l.tooLong = append(r.buf, chunk[:min(len(chunk), room)]...), l.tooLong || len(chunk) > room
		_, _ = r.in.Discard(len(chunk))
	}
	if end, _ := r.in.Peek(2); string(end) == "\r\n" {
		_, _ = r.in.Discard(1)
	}
	_, _ = r.in.Discard(1)
	r.number++
	// Joining files leaves their byte-order marks at the start of any line.
	l.number, l.text = r.number, string(bytes.TrimPrefix(r.buf, []byte("\ufeff")))
	return l, nil
}

// each visits the lines that are not blank.
func (r *lines) each(visit func(line) error) error {
	for {
		l, err := r.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && !l.blank() {
			err = visit(l)
		}
		if err != nil {
			return err
		}
	}
}

var errEnough = errors.New("enough was read")

// readSample returns the first lines that are not blank.
func readSample(in io.Reader) (sample []line, err error) {
	err = newLines(in).each(func(l line) error {
		if sample = append(sample, l); len(sample) == sampleRows {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return sample, err
}
