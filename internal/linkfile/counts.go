package linkfile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"stride/internal/api"
)

// counts reads whole numbers. That they are whole settles 1.234 and 1,234, but not 1.000.
type counts struct {
	decimalMark string // "point", "comma" or not given
	doubtful    string // the first value such as 1.000
	undoubted   bool   // some value shows that the file has no three decimals
}

var (
	doubtfulPattern = regexp.MustCompile(`^[1-9]\d{0,2}[.,]000$`)
	groupedPattern  = regexp.MustCompile(`^([1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:\.\d{3})+|(?:[ '’_]\d{3})+))(?:[.,]0{1,2})?$`)
	decimalPattern  = regexp.MustCompile(`^\+?\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?$`)
)

func isMissing(text string) bool {
	return len(text) <= 4 && slices.Contains([]string{"", "-", "–", "—", "n/a", "na", "nan", "null", "none"}, strings.ToLower(text))
}

func (c *counts) observe(line int, text string) {
	switch {
	case c.undoubted || isMissing(text):
	case doubtfulPattern.MatchString(text):
		if c.doubtful == "" {
			c.doubtful = fmt.Sprintf("%q on line %d", text, line)
		}
	default:
		_, err := c.read(text)
		c.undoubted = err == nil && !strings.HasSuffix(text, "000")
	}
}

func (c *counts) settle() error {
	if c.doubtful != "" && !c.undoubted && c.decimalMark == "" {
		return fmt.Errorf("the number %s could have thousands or decimals, and no other settles it; say which mark starts the decimals, with --decimal-mark point or --decimal-mark comma", c.doubtful)
	}
	return nil
}

func (c *counts) read(text string) (int64, error) {
	if isMissing(text) {
		return 0, nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= 0 && n <= api.MaxCount {
		return n, nil
	}
	text = norm.NFKC.String(text[:min(len(text), 100)])
	mark := map[string]string{"point": ".", "comma": ","}[c.decimalMark]
	if grouped := groupedPattern.FindStringSubmatch(text); grouped != nil && (mark == "" || !strings.Contains(grouped[1], mark)) {
		text = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "", "_", "").Replace(grouped[1])
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if !decimalPattern.MatchString(text) || err != nil || n != math.Trunc(n) || n > api.MaxCount {
		return 0, errors.New("is not a whole number from 0 to a trillion")
	}
	return int64(n), nil
}
