package syntax

import (
	"errors"
	"io"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// These limits bound the time and memory that one file can take.
const (
	maxTokens = 14 << 20
	maxDepth  = 400
	// The lexer rereads the file to describe each error, so only a few are tolerated.
	maxErrors = 8
)

// decoratorToken stands for "@", which the lexer does not know.
const decoratorToken js.TokenType = 0x00ff

type token struct {
	Span
	// closer is the index of the token that closes this one, if this one opens a bracket or a
	// template. It is 0 for any other token.
	closer int32
	kind   js.TokenType
	// onNewLine says that a line break comes before the token.
	onNewLine bool
}

// tokenize returns the tokens of a file without its spaces and comments, and pairs its brackets.
func tokenize(text string) ([]token, error) {
	input := parse.NewInputString(text)
	lexer := js.NewLexer(input)
	// Dense minified code has two tokens in three bytes. Growing the slice would double the peak.
	tokens := make([]token, 0, min(len(text)*2/3, maxTokens))
	var open []int32
	onNewLine, expectsValue, failures := false, true, 0
	for {
		start, kind := input.Offset(), decoratorToken
		if input.Peek(0) == '@' {
			input.Move(1)
			input.Skip()
		} else if kind, _ = lexer.Next(); expectsValue && (kind == js.DivToken || kind == js.DivEqToken) {
			kind, _ = lexer.RegExp()
		}
		afterHeader := false
		switch kind {
		case js.ErrorToken:
			if errors.Is(lexer.Err(), io.EOF) || input.Offset() >= len(text) {
				return tokens, nil
			}
			if failures++; failures > maxErrors {
				return nil, errors.New("it is not valid JavaScript or TypeScript")
			}
			input.Skip()
			continue
		case js.WhitespaceToken, js.CommentToken:
			continue
		case js.LineTerminatorToken, js.CommentLineTerminatorToken:
			onNewLine = true
			continue
		case js.OpenParenToken, js.OpenBracketToken, js.OpenBraceToken, js.TemplateStartToken:
			open = append(open, int32(len(tokens)))
		case js.CloseParenToken, js.CloseBracketToken, js.CloseBraceToken, js.TemplateEndToken:
			if len(open) > 0 {
				opener := open[len(open)-1]
				open, tokens[opener].closer = open[:len(open)-1], int32(len(tokens))
				afterHeader = opener > 0 && startsHeader(tokens[opener-1].kind)
			}
		default:
			if js.IsIdentifierName(kind) && len(tokens) > 0 && isDot(tokens[len(tokens)-1].kind) {
				kind = js.IdentifierToken // A keyword after a dot is an ordinary name.
			}
		}
		if len(open) > maxDepth || len(tokens) == maxTokens {
			return nil, errors.New("it is too long or too deeply nested")
		}
		tokens = append(tokens, token{Span: Span{int32(start), int32(min(input.Offset(), len(text)))}, kind: kind, onNewLine: onNewLine})
		onNewLine, expectsValue = false, afterHeader || kind == js.CloseBraceToken || !endsValue(kind)
	}
}

func isDot(kind js.TokenType) bool { return kind == js.DotToken || kind == js.OptChainToken }

func isName(kind js.TokenType) bool {
	return js.IsIdentifierName(kind) || kind == js.PrivateIdentifierToken
}

// startsHeader reports whether a keyword is followed by parentheses and then by a statement.
func startsHeader(kind js.TokenType) bool {
	switch kind {
	case js.IfToken, js.ForToken, js.WhileToken, js.SwitchToken, js.WithToken:
		return true
	default:
		return false
	}
}

// endsValue reports whether a token can be the last one of an expression.
func endsValue(kind js.TokenType) bool {
	switch kind {
	case js.CloseParenToken, js.CloseBracketToken, js.CloseBraceToken, js.StringToken, js.TemplateToken,
		js.TemplateEndToken, js.RegExpToken, js.PrivateIdentifierToken, js.ThisToken, js.SuperToken,
		js.NullToken, js.TrueToken, js.FalseToken, js.IncrToken, js.DecrToken:
		return true
	case js.OfToken, js.LetToken:
		return false
	default:
		return js.IsIdentifier(kind) || js.IsNumeric(kind)
	}
}
