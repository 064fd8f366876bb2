package report

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestRatiosArePairedByRound(t *testing.T) {
	// The ratio of the medians would be 1.
	if got := Of(10, 20, 30).Over(Of(5, 40, 20)); got.Median != 1.5 || got.Low != 1 || got.High != 1.75 {
		t.Errorf("got %+v", got)
	}
}

func TestMarkdown(t *testing.T) {
	s := Section{Row: "hot", Title: "Hot"}
	s.Column("rate", 0)
	s.Column("ratio", 2)
	s.Line("a", Of(1000, 2000, 3000), Of())
	s.Judge("clean", "1", "2", true, 0)
	s.Judge("wrong", "1", "2", true, 3)
	got := Report{Sections: []Section{s, {Title: "Broken", Error: "no"}}}.Markdown()
	for _, want := range []string{
		"| a | 2,000 (1,500–2,500) |  |\n",
		"| clean | 1 | 2 | met |\n",
		"| wrong | 1 | 2, with 3 errors | **missed** |\n",
		"| Broken | | not measured | **failed** |\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestBarsAreToScale(t *testing.T) {
	var s Section
	s.Line("a & b", Of(25))
	s.Line("ours", Of(100))
	var svg struct {
		Bars []struct {
			Width float64 `xml:"width,attr"`
			Fill  string  `xml:"fill,attr"`
		} `xml:"g>rect"`
	}
	if err := xml.Unmarshal([]byte(s.Chart("<title>", "caption", "ours")), &svg); err != nil {
		t.Fatal(err)
	}
	if b := svg.Bars; len(b) != 2 || b[0].Width != 4*b[1].Width || b[0].Fill != ownColour || b[1].Fill != otherColour {
		t.Errorf("got %+v", b)
	}
}
