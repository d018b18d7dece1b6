package goal

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const maxNesting = 200

var (
	taskBox = regexp.MustCompile(`^\[[ xX]\]\s+`)
	// Markdown parsers take quadratic time over containers nested thousands deep on one line.
	deepNesting = regexp.MustCompile(`^[-+*>.) \t\d]+$`)
)

func (g *Goal) readMarkdown() error {
	front, body, err := splitFrontMatter(g.Source)
	if err != nil {
		return err
	}
	if err := g.readFrontMatter(front); err != nil {
		return err
	}
	g.Body = strings.Trim(body, "\n")
	var source []byte
	for line := range strings.Lines(strings.ReplaceAll(g.Body, "\u00a0", " ")) {
		if len(line) > maxNesting && deepNesting.MatchString(line[:maxNesting]) {
			source = append(source, "text "...)
		}
		source = append(source, line...)
	}
	// Criteria are found in the block structure alone, so inline markup is left as written.
	blocks := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	document := goldmark.New(goldmark.WithParser(blocks)).Parser().Parse(text.NewReader(source))
	var heading, opening string
	err = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		kind := n.Kind()
		if !entering || (kind != ast.KindHeading && kind != ast.KindParagraph && kind != ast.KindTextBlock) {
			return ast.WalkContinue, nil
		}
		var lines []string
		for i := range n.Lines().Len() {
			line := n.Lines().At(i)
			lines = append(lines, strings.TrimSpace(string(line.Value(source))))
		}
		words := strings.Join(lines, " ")
		if box := taskBox.FindString(words); box != "" && n.Parent().Kind() == ast.KindListItem && n.PreviousSibling() == nil {
			words = words[len(box):]
			g.Criteria = append(g.Criteria, words)
		} else if kind == ast.KindHeading && heading == "" && !strings.EqualFold(strings.Trim(words, ": "), "goal") {
			heading = words
		}
		if opening == "" && kind != ast.KindHeading && len(lines) > 0 {
			opening, _, _ = strings.Cut(words, ". ")
		}
		return ast.WalkSkipChildren, nil
	})
	if g.Title = heading; heading == "" {
		g.Title = opening
	}
	return err
}
