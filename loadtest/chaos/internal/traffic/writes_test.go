package traffic

import (
	"fmt"
	"io"
	"net"
	"syscall"
	"testing"

	"stride/internal/rig/node"
	"stride/loadtest/chaos/internal/history"
)

func TestOnlyAPromiseThatNothingWasWrittenIsAFailure(t *testing.T) {
	for _, test := range []struct {
		err     error
		outcome history.Outcome
		status  int
	}{
		{nil, history.OK, 201},
		{&node.Problem{Status: 409, Type: "code-taken"}, history.Failed, 409},
		{&node.Problem{Status: 503, Type: "unavailable"}, history.Failed, 503},
		{&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}, history.Failed, 0},
		{&node.Problem{Status: 503, Type: "outcome-unknown"}, history.Unknown, 503},
		{&node.Problem{Status: 500, Type: "internal"}, history.Unknown, 500},
		{&net.OpError{Op: "read", Err: syscall.ECONNRESET}, history.Unknown, 0},
		{io.ErrUnexpectedEOF, history.Unknown, 0},
	} {
		var op history.Op
		err := test.err
		if err != nil {
			err = fmt.Errorf("POST: %w", err)
		}
		if judge(&op, 201, err); op.Outcome != test.outcome || op.Status != test.status {
			t.Errorf("%v is %s with status %d, want %s with %d", err, op.Outcome, op.Status, test.outcome, test.status)
		}
	}
}
