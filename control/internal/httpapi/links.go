package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"stride/control/internal/service"
	"stride/internal/api"
)

func (s *server) registerLinks() {
	const tag = "Links"
	create := handle(s, route{id: "create-link", method: http.MethodPost, path: "/links", tag: tag, summary: "Make a link",
		status: http.StatusCreated, checksOwnBody: true}, s.create)
	existed := *create.Responses["201"]
	existed.Description = "That very link existed"
	create.Responses["200"] = &existed
	handle(s, route{id: "create-links", method: http.MethodPost, path: "/links:batch", tag: tag, summary: "Make up to 1,000 links",
		maxBody: maxBatchBody, checksOwnBody: true}, s.createBatch)
	handle(s, route{id: "list-links", method: http.MethodGet, path: "/links", tag: tag, summary: "List links, or find those of a URL"}, s.list)
	handle(s, route{id: "get-link", method: http.MethodGet, path: "/links/{code}", tag: tag, summary: "Read a link"}, s.get)
	handle(s, route{id: "edit-link", method: http.MethodPatch, path: "/links/{code}", tag: tag, summary: "Change a link"}, s.edit)
	documentRemoval(handle(s, route{id: "delete-link", method: http.MethodDelete, path: "/links/{code}", tag: tag, summary: "Delete or erase a link"}, s.delete))
	handle(s, route{id: "get-history", method: http.MethodGet, path: "/links/{code}/history", tag: tag, summary: "Read a link's versions"}, s.history)
}

func createStatus(result *service.Result) int {
	switch {
	case result.Problem != nil:
		return result.Problem.Status
	case result.Created:
		return http.StatusCreated
	}
	return http.StatusOK
}

type createInput struct {
	WaitParam
	Domain string `query:"domain" doc:"The same as domain in the body."`
	Body   api.NewLink
}

func (s *server) create(ctx context.Context, caller service.Caller, in *createInput) (*linkOutput, error) {
	if in.Body.Domain == "" {
		in.Body.Domain = in.Domain
	}
	result := &s.service.Create(ctx, caller, []api.NewLink{in.Body})[0]
	if result.Problem != nil {
		return nil, result.Problem
	}
	return s.written(ctx, createStatus(result), &result.Entry, in.WaitParam), nil
}

type batchInput struct {
	WaitParam
	Body api.Batch
}

func (s *server) createBatch(ctx context.Context, caller service.Caller, in *batchInput) (*body[api.BatchResults], error) {
	if in.Body.Links == nil {
		return nil, api.NewProblem(api.Invalid, `the body needs "links", an array`)
	}
	if count := len(in.Body.Links); count > api.MaxBatch {
		return nil, api.NewProblem(api.Invalid, fmt.Sprintf("the batch has %d links; the limit is %d", count, api.MaxBatch))
	}
	results := s.service.Create(ctx, caller, in.Body.Links)
	answers, links := make([]api.BatchResult, len(results)), make([]api.Link, len(results))
	var codes []string
	for i := range results {
		answers[i] = api.BatchResult{Status: createStatus(&results[i]), Error: results[i].Problem}
		if results[i].Problem == nil {
			links[i] = s.show(&results[i].Entry)
			answers[i].Link, codes = &links[i], append(codes, links[i].Code)
		}
	}
	return &body[api.BatchResults]{api.BatchResults{Results: answers, Propagation: s.awaitEdges(ctx, in.WaitParam, codes...)}}, nil
}

type listInput struct{ api.Filter }

// Resolve refuses a url that is given but reads as empty, which would list every link as a match.
func (in *listInput) Resolve(ctx huma.Context) []error {
	if in.URL == "" && strings.Contains("&"+ctx.URL().RawQuery, "&url=") {
		return []error{errors.New("url is empty or badly percent-encoded; leave it out to list every link")}
	}
	return nil
}

func (s *server) list(ctx context.Context, _ service.Caller, in *listInput) (*read[api.Links], error) {
	listing, err := s.service.List(ctx, in.Filter)
	if err != nil {
		return nil, err
	}
	page := api.Links{Links: make([]api.Link, len(listing.Entries)), NextCursor: listing.Next}
	for i := range listing.Entries {
		page.Links[i] = s.show(&listing.Entries[i])
	}
	return &read[api.Links]{Stale: staleHeader(listing.Stale), Body: page}, nil
}

func (s *server) get(ctx context.Context, _ service.Caller, in *LinkParams) (*linkOutput, error) {
	e, stale, err := s.service.Get(ctx, in.ref())
	if err != nil {
		return nil, err
	}
	return s.linkOutput(http.StatusOK, &e, stale), nil
}

type editInput struct {
	ChangeParams
	Body api.Patch
}

func (s *server) edit(ctx context.Context, caller service.Caller, in *editInput) (*linkOutput, error) {
	e, err := s.service.Edit(ctx, caller, in.revision(in.Body.Reason), &in.Body)
	if err != nil {
		return nil, err
	}
	return s.written(ctx, http.StatusOK, &e, in.WaitParam), nil
}

type deleteInput struct {
	ChangeParams
	Erase  bool   `query:"erase" doc:"Also purge the link's content and history. The code stays reserved."`
	Reason string `query:"reason" maxLength:"500" doc:"Kept in the link's history."`
}

func (s *server) delete(ctx context.Context, caller service.Caller, in *deleteInput) (*removalOutput, error) {
	e, err := s.service.Delete(ctx, caller, in.revision(in.Reason), in.Erase)
	if err != nil {
		return nil, err
	}
	return removal(s.awaitEdges(ctx, in.WaitParam, e.Code)), nil
}

type historyInput struct {
	LinkParams
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"1000"`
	Cursor string `query:"cursor" maxLength:"20" doc:"next_cursor from the previous page."`
}

func (s *server) history(ctx context.Context, _ service.Caller, in *historyInput) (*read[api.History], error) {
	listing, err := s.service.History(ctx, in.ref(), in.Cursor, in.Limit)
	if err != nil {
		return nil, err
	}
	page := api.History{Versions: make([]api.Version, len(listing.Entries)), NextCursor: listing.Next}
	for i := range listing.Entries {
		e := &listing.Entries[i]
		page.Versions[i] = api.Version{Link: s.show(e), Reason: e.Reason, Deleted: e.Deleted, Erased: e.Erased, Unreadable: e.Unreadable != nil}
	}
	return &read[api.History]{Stale: staleHeader(listing.Stale), Body: page}, nil
}
