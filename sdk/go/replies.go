package snowmint

import (
	"encoding/json"
	"errors"
	"math"
)

// A reply is the JSON of one route. Its required numbers are pointers, so that a stranger's
// reply never reads as ID 0.
type reply interface {
	isWhole() bool
}

// The parser's own error may quote the body, in which a stranger may echo the token.
var errStrangeReply = errors.New("its reply is not Snowmint's")

func parse[R reply](body []byte) (R, error) {
	var parsed, none R
	if json.Unmarshal(body, &parsed) != nil || !parsed.isWhole() {
		return none, errStrangeReply
	}
	return parsed, nil
}

type batchReply struct {
	Kind  string
	Runs  []runReply
	Texts []string
}

// runReply is the IDs First, First + Step and so on.
type runReply struct {
	First       *ID
	Count, Step int64
}

func (r batchReply) isWhole() bool {
	for _, run := range r.Runs {
		if run.First == nil || run.Count < 1 || run.Count > maxIDs || run.Step < 1 ||
			run.Count-1 > (math.MaxInt64-int64(*run.First))/run.Step {
			return false
		}
	}
	return r.Kind != "" && (len(r.Runs) > 0) != (len(r.Texts) > 0)
}

type publicReply struct {
	PublicID string `json:"public_id"`
}

func (r publicReply) isWhole() bool { return r.PublicID != "" }

type idsReply struct {
	IDs []*ID
}

func (r idsReply) isWhole() bool { return len(r.IDs) == 1 && r.IDs[0] != nil }

type decodedReply struct {
	UnixMS   *int64 `json:"unix_ms"`
	Fields   map[string]uint64
	Fallback bool
}

func (r decodedReply) isWhole() bool { return r.UnixMS != nil && r.Fields != nil }

type serialReply struct {
	Scope, Period string
	Number        *int64 `json:",string"`
}

func (r serialReply) isWhole() bool { return r.Number != nil }

type problemReply struct {
	Code, Detail string
}

func (r problemReply) isWhole() bool { return r.Code != "" && r.Detail != "" }
