package proc

import (
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"
)

func TestDivide(t *testing.T) {
	for list, want := range map[string]Cores{
		"0-1":       {Server: "1", Load: "0", Rest: "0"},
		"2,4-6,9":   {Server: "9", Load: "2", Rest: "4,5,6"},
		"3":         {},
		"10-11,100": {Server: "100", Load: "10", Rest: "11"},
	} {
		if got, err := divide(list); got != want || (err != nil) != (want == Cores{}) {
			t.Errorf("%s: got %+v, %v", list, got, err)
		}
	}
}

func TestCPUTimeAgreesWithGetrusage(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmarks run on Linux")
	}
	usage := func() time.Duration {
		var u syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &u); err != nil {
			t.Fatal(err)
		}
		return time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	before := usage()
	for before < 50*time.Millisecond {
		before = usage()
	}
	got, err := CPUTime(os.Getpid())
	if after := usage(); err != nil || got < before-time.Millisecond || got > after+time.Millisecond {
		t.Errorf("got %v, %v; want %v to %v", got, err, before, after)
	}
}
