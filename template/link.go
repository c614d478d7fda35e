package template

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/tomnomnom/linkheader"
)

var (
	// linkValue is one link of a header: its target, then its parameters.
	linkValue = regexp.MustCompile(`<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^",<])*)`)
	// linkParameter is one parameter of a link: its name, then its value.
	linkParameter = regexp.MustCompile(`;\s*([^\s=;]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;]*)`)
)

// NextLink returns the target of the first link whose relations include next.
func NextLink(header http.Header) string { return Link(header, "next") }

// Link is NextLink for any relation.
func Link(header http.Header, wanted string) string {
	target, _ := linksOf(header)[strings.ToLower(wanted)].(string)
	return target
}

// linksOf returns the first target of each relation, which is in lower case, as a JSON object.
func linksOf(header http.Header) map[string]any {
	targets := map[string]any{}
	for _, link := range parseLinks(header.Values("Link")) {
		for relation := range strings.FieldsSeq(strings.ToLower(link.Rel)) {
			if targets[relation] == nil {
				targets[relation] = link.URL
			}
		}
	}
	return targets
}

// parseLinks does not use linkheader.Parse, which splits at every comma and semicolon and so loses
// a link such as <...?fields=id,name>, and every page after it.
func parseLinks(headers []string) linkheader.Links {
	var links linkheader.Links
	for _, header := range headers {
		for _, match := range linkValue.FindAllStringSubmatch(header, -1) {
			link := linkheader.Link{URL: strings.TrimSpace(match[1])}
			for _, parameter := range linkParameter.FindAllStringSubmatch(match[2], -1) {
				if strings.EqualFold(parameter[1], "rel") {
					link.Rel += " " + strings.Trim(parameter[2], `"' `)
				}
			}
			links = append(links, link)
		}
	}
	return links
}
