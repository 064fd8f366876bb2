package linkfile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

// dates reads the dates of one file, all in one order of day and month.
type dates struct {
	order    string
	zone     *time.Location
	from1904 bool // serial numbers count from that year, as in old workbooks from a Mac

	zoneless bool
	// The first values that can be read only day first, only month first, and both ways.
	onlyDayFirst, onlyMonthFirst, either string
}

var (
	clockPattern   = regexp.MustCompile(`(?i)(?:T|,? +(?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.?m\.?)? ?(z|utc|gmt)? ?(?:([+-])(\d\d?):?(\d\d)?(?: \(?[a-z]+\)?)?)?$`)
	numericPattern = regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d\d?)[-/.] ?(\d{1,4})\.?$`)
	ordinalPattern = regexp.MustCompile(`(\d)(st|nd|rd|th)\b`)
	namedLayouts   = []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 Jan 06", "2006 Jan 2", "20060102"}

	errNoDate = errors.New("is not a date that can be read; write it as 2024-03-14 09:30:00")
)

// reading is one way to read a date.
type reading struct {
	time.Time
	zoned bool
}

func isNoDate(text string) bool {
	return isMissing(text) || strings.HasPrefix(text, "0000-00-00") || strings.EqualFold(text, "never")
}

func (d *dates) observe(line int, text string) {
	if isNoDate(text) {
		return
	}
	first, firstErr := d.readAs(text, dayFirst)
	second, secondErr := d.readAs(text, monthFirst)
	d.zoneless = d.zoneless || firstErr == nil && !first.zoned || secondErr == nil && !second.zoned
	var kind *string
	switch {
	case firstErr == nil && secondErr != nil:
		kind = &d.onlyDayFirst
	case firstErr != nil && secondErr == nil:
		kind = &d.onlyMonthFirst
	case !first.Equal(second.Time):
		kind = &d.either
	}
	if kind != nil && *kind == "" {
		*kind = fmt.Sprintf("%.40q on line %d", text, line)
	}
}

func (d *dates) settle() error {
	const advice = "choose with --date-order dmy or --date-order mdy"
	switch {
	case d.order != "":
	case d.onlyDayFirst != "" && d.onlyMonthFirst != "":
		return fmt.Errorf("the date %s has the day first, and %s the month; %s", d.onlyDayFirst, d.onlyMonthFirst, advice)
	case d.onlyMonthFirst != "":
		d.order = monthFirst
	case d.onlyDayFirst == "" && d.either != "":
		return fmt.Errorf("the date %s could have the day or the month first, and no other settles it; %s", d.either, advice)
	}
	return nil
}

// read returns the zero time for no date.
func (d *dates) read(text string) (time.Time, error) {
	if isNoDate(text) {
		return time.Time{}, nil
	}
	r, err := d.readAs(text, d.order)
	if err == nil && (r.UTC().Year() < 1970 || r.UTC().Year() > 9999) {
		err = errors.New("lies outside the years 1970 to 9999")
	}
	return r.UTC(), err
}

func (d *dates) readAs(text, order string) (reading, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return reading{t, true}, nil
	}
	if t, err := time.ParseInLocation(time.DateTime, text, d.zone); err == nil {
		return reading{t, false}, nil
	}
	if len(text) > 100 {
		return reading{}, errNoDate
	}
	text = norm.NFKC.String(text)
	if number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil && (number < 1e7 || number >= 1e8) {
		return d.readNumber(number)
	}
	clock := clockPattern.FindStringSubmatch(text)
	if clock == nil {
		clock = make([]string, clockPattern.NumSubexp()+1)
	}
	day, err := readDay(strings.TrimSuffix(text, clock[0]), order)
	if err != nil {
		return reading{}, err
	}
	return d.addClock(day, clock)
}

// readNumber takes a spreadsheet's serial number, or Unix seconds or milliseconds.
func (d *dates) readNumber(number float64) (reading, error) {
	switch {
	case number >= 20_000 && number < 110_000:
		if d.from1904 {
			number += 1462
		}
		days, part := math.Modf(number)
		return reading{time.Date(1899, 12, 30+int(days), 0, 0, int(math.Round(part*86400)), 0, d.zone), false}, nil
	case number >= 5e8 && number < 1e10:
		return reading{time.UnixMilli(int64(math.Round(number * 1000))), true}, nil
	case number >= 5e11 && number < 1e13:
		return reading{time.UnixMilli(int64(number)), true}, nil
	}
	return reading{}, errNoDate
}

func readDay(text, order string) (time.Time, error) {
	layouts := namedLayouts
	if parts := numericPattern.FindStringSubmatch(text); parts == nil {
		words := strings.FieldsFunc(ordinalPattern.ReplaceAllString(text, "$1"), func(r rune) bool { return strings.ContainsRune(" ,.-/", r) })
		if len(words) == 4 && !strings.ContainsAny(words[0], "0123456789") {
			words = words[1:] // the day of the week
		}
		if i := slices.Index(words, "Sept"); i >= 0 {
			words[i] = "Sep"
		}
		text = strings.Join(words, " ")
	} else if text = parts[1] + " " + parts[3] + " " + parts[4]; len(parts[1]) == 4 {
		layouts = []string{"2006 1 2"}
	} else if order == monthFirst && parts[2] != "." { // nobody writes the month first with dots
		layouts = []string{"1 2 2006", "1 2 06"}
	} else {
		layouts = []string{"2 1 2006", "2 1 06"}
	}
	for _, layout := range layouts {
		if day, err := time.Parse(layout, text); err == nil {
			return day, nil
		}
	}
	return time.Time{}, errNoDate
}

// addClock takes the groups of clockPattern.
func (d *dates) addClock(day time.Time, clock []string) (reading, error) {
	number := func(text string) int { n, _ := strconv.Atoi(text); return n }
	hour, minute, second, half := number(clock[1]), number(clock[2]), number(clock[3]), strings.ToLower(clock[5])
	if hour > 23 || minute > 59 || second > 59 || half != "" && hour > 12 || number(clock[8]) > 14 {
		return reading{}, errNoDate
	}
	if half != "" {
		hour = hour%12 + 12*strings.Count(half, "p")
	}
	zone, zoned := d.zone, clock[6]+clock[7] != ""
	if zoned {
		zone = time.FixedZone("", number(clock[7]+"1")*(number(clock[8])*3600+number(clock[9])*60))
	}
	return reading{time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, number((clock[4] + "000000000")[:9]), zone), zoned}, nil
}
