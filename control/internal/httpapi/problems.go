package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"stride/internal/api"
)

// huma offers only this variable for shaping the errors that it raises itself.
func init() { huma.NewError = newProblem }

func newProblem(status int, message string, causes ...error) huma.StatusError {
	var details []string
	for _, cause := range causes[:min(len(causes), 5)] {
		var detail *huma.ErrorDetail
		switch {
		case errors.As(cause, &detail) && detail.Location == "body":
			details = append(details, detail.Message)
		case errors.As(cause, &detail): // its Error would echo the value, which may be a password
			details = append(details, fmt.Sprintf("%.100s: %s", strings.TrimPrefix(detail.Location, "body."), detail.Message))
		case cause != nil:
			details = append(details, cause.Error())
		}
	}
	if len(details) > 0 {
		message = strings.Join(details, "; ")
	}
	return api.NewProblem(typeOf(status, message), message)
}

func typeOf(status int, message string) api.ProblemType {
	switch {
	case strings.HasPrefix(message, overLimit): // huma's status for it differs between operations
		return api.TooLarge
	case status == http.StatusBadRequest, strings.HasPrefix(message, malformed):
		return api.Malformed
	case status == http.StatusRequestTimeout:
		return api.Timeout
	case status == http.StatusRequestEntityTooLarge:
		return api.TooLarge
	case status < http.StatusInternalServerError:
		return api.Invalid
	}
	return api.Internal
}

func (s *server) problemResponse() *huma.Response {
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[api.Problem](), true, "")
	return &huma.Response{Description: "An error", Content: map[string]*huma.MediaType{"application/problem+json": {Schema: schema}}}
}

// writeProblem is for errors outside an operation's handler.
func writeProblem(w http.ResponseWriter, err error) {
	problem := api.ProblemOf(err)
	maps.Copy(w.Header(), problem.GetHeaders())
	w.Header().Set("Content-Type", problem.ContentType(""))
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // the client has gone
}
