package paged

import (
	"context"

	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/template"
)

// childOffers returns the ways in which a child may offer a next page with no key of its own: by a Link header, or
// as the list does, since an API tends to page all its responses alike.
func (k *Kind) childOffers() []*pagination {
	offers := []*pagination{{style: style.NextLink(k.childPaging.common)}}
	asList := k.pagination
	asList.common.Limit = k.childPaging.common.Limit // the list's is not sent to a child
	asList.style = asList.styles.Style(asList.common)
	if !asList.style.Numbered && !asList.hasMore.IsLookup() {
		asList.hasMore = nil // what it computes for a list must not overrule a link or cursor that a child offers
	}
	mayOffer := asList.style.LooksUp || asList.hasMore != nil
	buildsBody := asList.need() != nil && asList.need().Depth == template.Whole // a child may be far too large for that
	if mayOffer && !buildsBody {
		offers = append(offers, &asList)
	}
	return offers
}

// childNeed returns what is read of a child's body to find its next page.
func (k *Kind) childNeed() *template.Need {
	need := k.childPaging.need()
	for _, offer := range k.offers {
		need = need.Merge(offer.need())
	}
	return need
}

// pagingOf returns how the child pages whose first page a reply is, or nil if it has no other.
func (k *Kind) pagingOf(ctx context.Context, reply *source.Reply) *pagination {
	if k.childPaging.style.Next != nil {
		return &k.childPaging
	}
	for _, offer := range k.offers {
		if offer.offeredBy(ctx, reply) {
			return offer
		}
	}
	return nil
}

// offeredBy reports whether a child's first page offers another in this way. A query that fails on it was written for
// a body of another shape, and finds no offer.
func (g *pagination) offeredBy(ctx context.Context, reply *source.Reply) bool {
	if more, said, _ := g.saysMore(ctx, reply); said {
		return more && !g.saysMoreOfAny(ctx, reply)
	}
	if !g.style.LooksUp {
		return false
	}
	next, err := g.style.Next(ctx, style.Token{}, reply, 0)
	return !next.IsFirst() || err != nil && g.style.Need == nil // a header's link that is malformed is still an offer
}

// saysMoreOfAny reports whether has_more_path is true only as what it reads is absent, as `.last | not` is.
func (g *pagination) saysMoreOfAny(ctx context.Context, reply *source.Reply) bool {
	ofBlank, _, _ := g.saysMore(ctx, &source.Reply{Page: decode.Page{Body: map[string]any{}}})
	return ofBlank && !g.hasMore.Need().FindsMember(reply.Page.Body)
}
