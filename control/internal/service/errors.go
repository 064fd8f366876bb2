package service

import (
	"errors"
	"fmt"

	"stride/internal/api"
	"stride/replication"
)

func refuse(kind api.ProblemType, format string, args ...any) *api.Problem {
	return api.NewProblem(kind, fmt.Sprintf(format, args...))
}

func invalid(kind api.ProblemType, err error) *api.Problem { return api.NewProblem(kind, err.Error()) }

// unavailable is the answer when the log or the store fails before anything was written.
func unavailable(err error) *api.Problem { return api.NewProblem(api.Unavailable, err.Error()) }

// writeFailure tells a write that did not happen from one that may have.
func (s *Service) writeFailure(err error, subject string) *api.Problem {
	if errors.Is(err, replication.ErrNotWritten) {
		return unavailable(err)
	}
	s.Unknown.Add(1)
	return refuse(api.OutcomeUnknown, "%v; read %q to find out, or repeat the request", err, subject)
}
