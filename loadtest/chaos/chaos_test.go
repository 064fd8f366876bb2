package chaos

import (
	"strings"
	"testing"
	"time"

	"stride/internal/rig/need"
	"stride/internal/rig/node"
	"stride/loadtest/chaos/internal/history"
)

// Only a full run has time for every fault.
func TestShortRun(t *testing.T) {
	if testing.Short() {
		t.Skip("a fault run takes a minute")
	}
	need.Program(t, "java", "default-jre-headless")
	need.Program(t, "mvn", "maven")
	faults := []string{
		"kill-leader", "pause-brokers",
		"kill-control", "empty-control", "lose-replies", "same-issuer",
		"kill-edge", "pause-edge", "cut-edge", "empty-edge",
		"junk", "newer-format",
	}
	report, err := Run(t.Context(), Config{Binary: node.Binary(t), Seed: 1, Duration: 40 * time.Second, Faults: faults, Progress: t.Output()})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(report)
	if !report.Passed() {
		t.Error("the run broke a rule")
	}
	for _, name := range faults {
		if report.Faults[name] == 0 {
			t.Errorf("the fault %s never occurred", name)
		}
	}
}

func TestAPlantedBugPassesOnlyIfItsRuleIsBroken(t *testing.T) {
	for _, test := range []struct {
		mustBreak, broken history.Rule
		want              string
	}{
		{"", "", "PASS"},
		{"", history.Idle, "FAIL"},
		{history.Lost, history.Lost, "PASS"},
		{history.Lost, history.Idle, "FAIL"},
		{history.Lost, "", "FAIL"},
	} {
		report := &Report{Planted: string(test.mustBreak), MustBreak: test.mustBreak}
		if test.broken != "" {
			report.Violations = []history.Violation{{Rule: test.broken, Count: 1}}
		}
		if report.Passed() != (test.want == "PASS") || !strings.Contains(report.String(), "\n"+test.want+": ") {
			t.Errorf("%+v: Passed is %t for\n%s", test, report.Passed(), report)
		}
	}
}
