package observe

import (
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// graphQLToken matches a string, a comment, a name or a bracket.
var graphQLToken = text.LazyRegexp(`(?s:""".*?""")|"(?:[^"\\]|\\.)*"|#.*|\w+|[{}()]`)

// mutationIn returns the first field of the GraphQL mutation that a request's
// body asks to run, or "". Of several operations, only the one named is run.
func mutationIn(body []byte) string {
	wanted := gjson.GetBytes(body, "operationName").Str
	tokens := graphQLToken().FindAllString(gjson.GetBytes(body, "query").Str, -1)
	// heading holds the words ahead of an operation's opening brace.
	var heading []string
	depth, inMutation := 0, false
	for _, token := range tokens {
		switch token[0] {
		case '"', '#':
		case '{', '(':
			if depth++; depth == 1 && token == "{" {
				chosen := wanted == "" || len(heading) > 1 && heading[1] == wanted
				inMutation, heading = len(heading) > 0 && heading[0] == "mutation" && chosen, nil
			}
		case '}', ')':
			depth--
		default:
			if inMutation {
				return token
			}
			if depth == 0 {
				heading = append(heading, token)
			}
		}
	}
	return ""
}
