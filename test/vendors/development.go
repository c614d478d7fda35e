package vendors

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var githubPhrase = regexp.MustCompile(`created:>=(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d)`)

func github(stream string) API {
	path, byNumber := "/orgs/"+Org+"/audit-log", "/organizations/"+Account+"/audit-log"
	if stream == "enterprise" {
		path, byNumber = "/enterprises/"+Org+"/audit-log", "/enterprises/"+Account+"/audit-log"
	}
	list := func(c *call) any {
		q := c.params("phrase include order per_page after before")
		s := search{From: c.ago(90 * day), Size: q.number("per_page", 30, 100), Newest: q.choice("order", "desc", "asc") == "desc"}
		if q.has("phrase") {
			s.From = parseTime(time.RFC3339, match(githubPhrase, q.text("phrase"))[0])
		} else if q.has("after") {
			s = c.recall(q.text("after"))
		}
		p, first := c.resume(s, q.text("after")), c.link(c.origin()+byNumber, "after", "")
		links := []string{"<" + first + `>; rel="first"`, "<" + first + `&before=x>; rel="prev"`}
		if p.more {
			links = append(links, "<"+c.link(c.origin()+byNumber, "after", p.cursor())+`>; rel="next"`)
		}
		c.out.Set("Link", strings.Join(links, ", "))
		events := []object{}
		for _, e := range p.events {
			event := object{"_document_id": e.uuid(), "@timestamp": e.Time.UnixMilli(), "created_at": e.Time.UnixMilli(), "action": "repo.create", "repo": e.mark()}
			if e.N%3 == 0 {
				event["action"] = "git.clone"
				delete(event, either(c, "created_at", "@timestamp"))
			}
			if e.N%3 != 0 || q.choice("include", "web", "all") == "all" {
				events = append(events, event)
			}
		}
		return events
	}
	return API{
		Name: "github", Truth: Truth{".", "._document_id", `."@timestamp"`, "link"}, Lag: 3 * time.Hour, Precision: time.Millisecond,
		example: func(time.Time, time.Time) Example { return Example{URL: path + "?include=all"} },
		scheme:  prefixed("Bearer "), quota: quota{1750, time.Hour},
		throttle: func(c *call, until time.Time) {
			if c.harsh() { // a secondary limit
				c.tooMany(http.StatusForbidden, "")
			}
			c.tooMany(http.StatusForbidden, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", epochOf(until, time.Second))
		},
		routes: map[string]func(*call) any{"GET " + path: list, "GET " + byNumber: list},
	}
}

func snyk(stream string) API {
	scope, calls := strings.CutSuffix(stream, "_api")
	path, events := "/"+scope+"s/"+Org+"/audit_logs/search", ""
	if calls {
		events = "api.access"
	}
	return API{
		Name: "snyk", Truth: Truth{".data.items", "", ".created", "next_url"}, Lag: 30 * time.Minute, Precision: time.Millisecond,
		example: func(from, _ time.Time) Example {
			return Example{URL: "/rest" + path + "?version=2024-04-29&from=" + from.Format(inSeconds) + strings.TrimSuffix("&events="+events, "&events=")}
		},
		scheme: prefixed("token "), quota: quota{1620, time.Minute},
		failure: func(status int, _, message string) any {
			return object{"errors": []object{{"status": strconv.Itoa(status), "detail": message}}}
		},
		routes: map[string]func(*call) any{"GET /rest" + path: func(c *call) any {
			q := c.params("version from to size sort_order cursor events")
			require(!parseTime(time.DateOnly, q.text("version")).Before(time.Date(2024, 4, 29, 0, 0, 0, 0, time.UTC)), "that version takes only dates")
			require(q.text("events") == events, "those events are in another stream")
			s := search{From: q.time("from", c.ago(day).Truncate(day)), To: q.time("to", never), ToOpen: true, Size: q.number("size", 100, 100)}
			s.Newest = q.choice("sort_order", "DESC", "ASC") == "DESC"
			p := c.resume(s, q.text("cursor"))
			body := object{"jsonapi": object{"version": "1.0"}, "data": object{"type": "audit_log", "items": each(p.events, func(e Event) object {
				return object{"created": e.Time.Format(inMillis), "event": cmp.Or(events, "org.edit"), "org_id": Org, "content": object{"name": e.mark()}}
			})}}
			if p.more {
				body["links"] = object{"next": c.link(either(c, "/rest", "")+path, "cursor", p.cursor())}
			}
			return body
		}},
	}
}

// linearQuery is the one query that is understood, with any fields that the schema has.
var linearQuery = regexp.MustCompile(`query ?\w*\(\$filter: AuditEntryFilter, \$first: Int, \$after: String\) \{ ` +
	`auditEntries\(filter: \$filter, first: \$first, after: \$after(?:, orderBy: createdAt)?\) \{ nodes \{ ` +
	`(?:(?:id|type|createdAt|updatedAt|actorId|ip|countryCode|metadata|requestInformation|actor \{(?: id| name| email)+ \}) )+\} ` +
	`pageInfo \{ hasNextPage endCursor \} \} \}`)

func linear() API {
	failure := func(_ int, code, message string) any {
		return object{"errors": []object{{"message": message, "extensions": object{"code": cmp.Or(code, "INTERNAL_SERVER_ERROR")}}}}
	}
	return API{
		Name: "linear", Truth: Truth{".data.auditEntries.nodes", ".id", ".createdAt", "cursor"}, Lag: 30 * time.Minute, Precision: time.Millisecond,
		example: func(time.Time, time.Time) Example {
			return Example{Method: http.MethodPost, URL: "/graphql", Body: `{"query": "query($filter: AuditEntryFilter, $first: Int, $after: String) ` +
				`{ auditEntries(filter: $filter, first: $first, after: $after) { nodes { id type createdAt metadata } pageInfo { hasNextPage endCursor } } }"}`}
		},
		scheme: prefixed(""), quota: quota{1500, time.Hour}, failure: failure, badCursor: refusal{code: "INVALID_INPUT"},
		throttle: func(c *call, until time.Time) {
			c.tooMany(either(c, http.StatusBadRequest, http.StatusOK), "RATELIMITED",
				"X-RateLimit-Requests-Remaining", "0", "X-RateLimit-Requests-Reset", epochOf(until, time.Millisecond))
		},
		apology: func(*call) any {
			body := failure(0, "", "a part of the query failed").(object)
			body["data"] = object{"auditEntries": object{"nodes": []any{}, "pageInfo": object{"hasNextPage": false}}}
			return body
		},
		routes: map[string]func(*call) any{"POST /graphql": func(c *call) any {
			const bound = "variables.filter.createdAt."
			b := c.fields("query variables.first variables.after " + bound + "gte " + bound + "lte")
			match(linearQuery, b.text("query"))
			s := search{From: b.time(bound+"gte", never), To: b.time(bound+"lte", never), Size: b.number("variables.first", 50, either(c, 250, 50)), Newest: c.harsh()}
			p := c.resume(s, b.text("variables.after"))
			return object{"data": object{"auditEntries": object{
				"pageInfo": object{"hasNextPage": p.more, "endCursor": p.cursor()},
				"nodes": each(p.events, func(e Event) object {
					return object{"id": e.uuid(), "type": "login", "createdAt": e.Time.Format(inMillis), "metadata": object{"client": e.mark()}}
				}),
			}}}
		}},
	}
}

func atlassian() API {
	const path = "/admin/v1/orgs/" + Org + "/events-stream"
	return API{
		Name: "atlassian", Truth: Truth{".data", ".id", ".attributes.time", "cursor"}, Lag: 45 * time.Minute, Precision: time.Millisecond,
		example: func(from, _ time.Time) Example {
			return Example{URL: fmt.Sprintf("%s?from=%d", path, from.UnixMilli())}
		},
		scheme: prefixed("Bearer "), quota: quota{60, time.Minute},
		throttle: func(c *call, until time.Time) {
			minute := until.Add(time.Minute - 1).UTC().Format("2006-01-02T15:04Z")
			c.tooMany(http.StatusTooManyRequests, "", "X-Ratelimit-Reset", either(c, minute, epochOf(until, time.Second)))
		},
		routes: map[string]func(*call) any{"GET " + path: func(c *call) any {
			q := c.params("from to limit sortOrder cursor")
			s := c.vague(search{
				From: q.epoch("from", time.Millisecond, never), To: q.epoch("to", time.Millisecond, never), Size: q.number("limit", 200, either(c, 500, 200)),
				Filter: either(c, stored, happened), Order: stored, Newest: q.choice("sortOrder", "asc", "desc") == "desc",
			})
			p := c.follow(s, q, "cursor", "limit")
			return object{"meta": object{"next": orNull(either(c, p.cursor(), p.next())), "page_size": len(p.events)}, "data": each(p.events, func(e Event) object {
				return object{"id": e.uuid(), "type": "events", "attributes": object{
					"time": e.Time.Format(inMillis), "processedAt": e.Stored.Format(inMillis), "action": e.mark(), "context": object{"a\x00b": 1},
				}}
			})}
		}},
	}
}
