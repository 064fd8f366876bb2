package link

import (
	"slices"
	"strings"
)

// Rule sends the visitors who meet all of its conditions to another target.
type Rule struct {
	Device   string `json:"device,omitempty"`
	Language string `json:"language,omitempty"`
	Country  string `json:"country,omitempty"`
	URL      string `json:"url"`
}

// Visitor is what rules can ask about. What is unknown is empty, and meets no condition.
type Visitor struct {
	// Devices holds the kind of device and its system, as in "mobile" and "ios".
	Devices []string
	// Language is the visitor's first choice, in lower case, as in "de-at".
	Language string
	// Country is an ISO 3166-1 code in capitals.
	Country string
}

func (r *Rule) matches(v *Visitor) bool {
	return (r.Device == "" || slices.Contains(v.Devices, r.Device)) &&
		(r.Language == "" || strings.HasPrefix(v.Language+"-", strings.ToLower(r.Language)+"-")) &&
		(r.Country == "" || r.Country == v.Country)
}

// TargetFor returns the target of the first rule that a visitor meets, or else the link's own.
func (l *Link) TargetFor(v *Visitor) string {
	for i := range l.Rules {
		if l.Rules[i].matches(v) {
			return l.Rules[i].URL
		}
	}
	return l.URL
}
