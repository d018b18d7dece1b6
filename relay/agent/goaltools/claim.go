package goaltools

import (
	"regexp"
	"strings"
)

// ClaimStatus is what a worker claims.
type ClaimStatus string

// A worker can claim nothing else.
const (
	Complete ClaimStatus = "complete"
	Blocked  ClaimStatus = "blocked"
)

// Claim is a worker's word on the goal. The zero Claim is no claim.
type Claim struct {
	Status ClaimStatus `json:"status"`
	// Text is the evidence or the reason.
	Text string `json:"text,omitempty"`
}

var (
	// Four spaces of indent would make the line a Markdown quotation of code.
	markerLine = regexp.MustCompile(`^ {0,3}(?:<promise>(?:COMPLETE|DONE)</promise>|<blocked>(.*\S.*)</blocked>)$`)
	fenceLine  = regexp.MustCompile("(?m)^ {0,3}(```[^`\n]*|~~~.*)$")
)

// Marker reads a claim from the last line of a final message, and returns the
// message without it. A marker inside a code block, or one that follows the
// same line as it does in the prompt, is a quotation and no claim.
func Marker(final, prompt string) (Claim, string) {
	final = strings.TrimRight(strings.ReplaceAll(final, "\r\n", "\n"), " \t\r\n")
	cut := strings.LastIndexByte(final, '\n') + 1
	m := markerLine.FindStringSubmatch(final[cut:])
	if m == nil || len(fenceLine.FindAllStringIndex(final, -1))%2 == 1 {
		return Claim{}, final
	}
	before := strings.TrimRight(final[:cut], " \t\n")
	if before != "" && strings.Contains(prompt, final[strings.LastIndexByte(before, '\n')+1:]) {
		return Claim{}, final
	}
	if m[1] != "" {
		return Claim{Status: Blocked, Text: strings.TrimSpace(m[1])}, before
	}
	return Claim{Status: Complete}, before
}
