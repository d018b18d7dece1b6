// Package meter bills model requests: it counts their tokens and keeps a prefix
// cache by the providers' documented rules.
package meter

import (
	"fmt"
	"hash/maphash"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tiktoken-go/tokenizer/codec"

	"ralph/relay/agent/scripted"
)

// Kind is who a block is from.
type Kind string

// The kinds of block.
const (
	Tools     Kind = "tools"
	System    Kind = "system"
	User      Kind = "user"
	Assistant Kind = "assistant"
	Call      Kind = "call"
	Result    Kind = "result"
)

// Block is the smallest part of a prompt that a cached prefix can end with.
type Block struct {
	Kind Kind
	// Text of a Call is the tool's name, then its arguments' values, one a line.
	Text   string
	Tokens int64
	// Keep is the lifetime that a breakpoint after this block asks for, or 0 with no breakpoint.
	Keep time.Duration
	sum  uint64
}

// Prompt is a request as the model reads it.
type Prompt struct {
	Blocks []Block
	// scope holds what two requests must share to share a cache, key aside.
	scope, key string
	wire       scripted.Wire
}

// Tokens is the size of the prompt.
func (p Prompt) Tokens() int64 {
	var n int64
	for _, b := range p.Blocks {
		n += b.Tokens
	}
	return n
}

// framing is what a provider's markup adds to each block.
const framing = 3

var (
	encoding = sync.OnceValue(codec.NewO200kBase)
	seed     = maphash.MakeSeed()
)

// Count returns the tokens of text in the o200k_base encoding.
func Count(text string) int64 {
	n, _ := encoding().Count(text) // only the strict mode, which is not set, can fail
	return int64(n)
}

// CallTokens is the size of a tool call whose arguments are a JSON object.
func CallTokens(name, arguments string) int64 {
	return Count(callText(name, gjson.Parse(arguments))) + framing
}

// callText leaves out JSON's escapes, on which harnesses differ and models do not.
func callText(name string, arguments gjson.Result) string {
	lines := []string{name}
	for _, value := range arguments.Get("@values").Array() {
		lines = append(lines, value.String())
	}
	return strings.Join(lines, "\n")
}

// Reader turns requests into Prompts. It remembers the parts it has read, which
// each request of a conversation repeats. The zero value is ready for use by one goroutine.
type Reader struct {
	parts  map[uint64][]Block
	tokens map[uint64]int64
}

// Read returns the prompt in a request body.
func (r *Reader) Read(wire scripted.Wire, body []byte) (Prompt, error) {
	if r.parts == nil {
		r.parts, r.tokens = map[uint64][]Block{}, map[uint64]int64{}
	}
	fields := gjson.ParseBytes(body).Map()
	p := Prompt{wire: wire, scope: fields["model"].Str, key: fields["prompt_cache_key"].Str}
	switch wire {
	case scripted.Responses:
		r.readResponses(&p, fields)
	case scripted.Messages:
		r.readMessages(&p, fields)
	default:
		return p, fmt.Errorf("meter a request: the %s format has no cache model", wire)
	}
	if len(p.Blocks) == 0 {
		return p, fmt.Errorf("meter a request: it holds no prompt: %.200s", body)
	}
	return p, nil
}

// each appends the blocks that read finds in each element of a list, or in a lone value.
func (r *Reader) each(p *Prompt, list gjson.Result, read func(gjson.Result) []Block) {
	for _, part := range list.Array() {
		sum := maphash.String(seed, part.Raw)
		blocks, known := r.parts[sum]
		if !known {
			blocks = read(part)
			for i := range blocks {
				r.measure(&blocks[i])
			}
			r.parts[sum] = blocks
		}
		p.Blocks = append(p.Blocks, blocks...)
	}
}

func (r *Reader) measure(b *Block) {
	// A copy, or the block would keep its whole request in memory.
	b.Text = strings.Clone(b.Text)
	b.sum = maphash.Comparable(seed, [2]string{string(b.Kind), b.Text})
	if r.tokens[b.sum] == 0 {
		r.tokens[b.sum] = Count(b.Text) + framing
	}
	b.Tokens = r.tokens[b.sum]
}
