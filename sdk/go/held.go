package snowmint

import "time"

const maxAge = time.Second

// held is the IDs that a generator has in hand, in the order in which they came.
type held struct {
	runs  []run
	count int64
	ages  bool // Snowflake IDs hold their time
}

type run struct {
	next, step ID
	left       int64
	askedAt    time.Time
}

// add adds a batch, which takes the place of whatever is too old, and returns its size.
func (h *held) add(batch []runReply, askedAt time.Time, ages bool) (size int64) {
	if !h.isFresh() {
		*h = held{}
	}
	for _, r := range batch {
		h.runs = append(h.runs, run{*r.First, ID(r.Step), r.Count, askedAt})
		size += r.Count
	}
	h.count += size
	h.ages = ages
	return size
}

// isFresh reports whether the next ID is young enough. Old ones are kept only while there is
// nothing better.
func (h *held) isFresh() bool {
	if !h.ages || h.count == 0 {
		return true
	}
	var old int64
	for i := range h.runs {
		if time.Since(h.runs[i].askedAt) <= maxAge {
			h.runs = h.runs[i:]
			h.count -= old
			return true
		}
		if h.runs[i].askedAt == h.runs[len(h.runs)-1].askedAt {
			break
		}
		old += h.runs[i].left
	}
	return false
}

// take takes the next ID, of which there must be one.
func (h *held) take() ID {
	r := &h.runs[0]
	id := r.next
	r.next += r.step
	h.count--
	if r.left--; r.left == 0 {
		h.runs = h.runs[1:]
	}
	return id
}
