package source

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient/httpx"
	"http_loader/storage"
)

var memberName = regexp.MustCompile(`^[\w@.-]+$`)

func idField(field *string) config.Value {
	return config.Parsed("name", field, func(name string) (string, error) {
		switch {
		case !memberName.MatchString(name) || name[0] == '.':
			return "", fmt.Errorf("%.60q is not the name of a member, such as event_id; id_path says where the API's own id is", name)
		case slices.Contains([]string{"value", "index", "log", "offset", "event", "ts", "source", "endpoint", "meta"}, name):
			return "", fmt.Errorf("records may have a member %q already; choose another name, such as event_id", name)
		}
		return name, nil
	})
}

// Salt returns that of the source's id_field.
func (o Options) Salt() decode.Salt {
	if o.Home == nil {
		return decode.NewSalt(o.Config.ID, "")
	}
	return decode.NewSalt(o.Config.ID, httpx.Origin(o.Home))
}

// settleFieldIDs makes the ids of id_field differ wherever the events do, as a destination keeps one event for each.
func settleFieldIDs(ctx context.Context, o *Options, step *Step) {
	if step.Records.Len() == 0 {
		return
	}
	fields, ids, digests := step.Records.FieldIDs(), step.Records.IDs(), step.Records.Digests()
	// An event that is the first with its id has that saved, with its digest. Any other has only its version saved.
	firsts := make(map[storage.ID]uint32, len(step.Seen))
	for _, s := range slices.Backward(step.Seen) {
		firsts[s.ID] = s.At & digestMask
	}
	var unnumbered []*storage.ID
	for i := range fields {
		switch {
		case ids == nil, digests[i] == 0 && o.Config.Local:
			unnumbered = append(unnumbered, &fields[i])
		case digests[i] == 0:
			fields[i] = ids[i] // which has its number
		case o.Config.OnChange == DeliverChanges: // dropUnchanged has set it
		default:
			digest, saved := firsts[ids[i]]
			if saved && digest == digests[i]&digestMask {
				delete(firsts, ids[i])
			} else {
				fields[i] = decode.VersionID(ids[i], digests[i])
			}
		}
	}
	if err := numberCopies(ctx, o, step, unnumbered); err != nil {
		step.Records.Close()
		*step = Step{Outcome: Rewind, Failure: Failure{Err: fmt.Errorf("cannot look up the ids that were seen: %w", err)}}
	}
}

// numberCopies numbers identical events on from those that were delivered before, and saves each among the seen ids.
func numberCopies(ctx context.Context, o *Options, step *Step, texts []*storage.ID) error {
	if len(texts) == 0 {
		return nil
	}
	now := time.Now()
	dating := NewDating(now, now.Add(-idLife), idLife/4)
	if step.ForgetBefore == 0 && step.Records.IDs() == nil {
		step.ForgetBefore = dating.ForgetBefore
	}
	counts := make(map[storage.ID]*copyCount, len(texts))
	var open []*copyCount
	for _, text := range texts {
		if counts[*text] == nil {
			counts[*text] = &copyCount{text: *text, stride: 1}
			open = append(open, counts[*text])
		}
	}
	for len(open) > 0 {
		probes := make([]storage.ID, len(open))
		for i, c := range open {
			probes[i] = decode.CopyID(c.text, c.count+c.stride-1)
		}
		dates, err := o.Seen(ctx, probes)
		if err != nil {
			return err
		}
		for i, at := range dates {
			if at != 0 {
				dating.keep(step, probes[i], 0, at) // the next search takes the same way
			}
			open[i].narrow(at != 0)
		}
		open = slices.DeleteFunc(open, func(c *copyCount) bool { return c.stride == 0 })
	}
	for _, text := range texts {
		c := counts[*text]
		*text = decode.CopyID(c.text, c.count)
		c.count++
		dating.keep(step, *text, 0, 0)
	}
	return nil
}

// A copyCount is the search for how many copies of a text have been seen. It doubles its stride, and then halves it.
type copyCount struct {
	text          storage.ID
	count, stride uint32
	bounded       bool
}

// narrow takes whether there are at least a stride more.
func (c *copyCount) narrow(more bool) {
	if more {
		c.count += c.stride
	}
	c.bounded = c.bounded || !more
	if c.bounded {
		c.stride /= 2
	} else {
		c.stride = c.count
	}
}
