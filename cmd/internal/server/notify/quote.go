package notify

import (
	"regexp"
	"strings"

	"github.com/plangate/plangate/cmd/internal/render"
)

// longestQuote is how many characters of someone's words a line shows.
const longestQuote = 200

var (
	// markup holds Slack's three escapes, and what would end a quote or begin a link.
	markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'", "://", "[:]//")
	// mention is an @ that is not inside a word, as it is in an email address.
	mention = regexp.MustCompile(`(^|[^\pL\pN])@`)
	// everyone holds the mentions that some chats heed even inside a word.
	everyone = regexp.MustCompile(`(?i)@(everyone|here|channel|all)\b`)
	// hostWithPath and www are what a chat turns into a link although it has no scheme.
	hostWithPath = regexp.MustCompile(`\.([\pL\pN-]+(:\d+)?[/?#])`)
	www          = regexp.MustCompile(`(?i)\b(www)\.`)
)

// quote puts someone's words between backticks, so that they stay text in Slack and in chats that read Markdown.
//
//	<!channel> @here                    `&lt;!channel&gt; (at)here`
//	see https://gate.example/plans/1    `see https[:]//gate[.]example/plans/1`
func quote(words string) string {
	words = strings.Join(strings.Fields(words), " ")
	if characters := []rune(words); len(characters) > longestQuote {
		words = string(characters[:longestQuote]) + "..."
	}
	words = markup.Replace(render.Escape(words))
	words = everyone.ReplaceAllString(words, "(at)$1")
	words = mention.ReplaceAllString(words, "$1(at)")
	words = hostWithPath.ReplaceAllString(words, "[.]$1")
	words = www.ReplaceAllString(words, "$1[.]")
	if strings.HasSuffix(words, `\`) {
		words += " " // Or it would escape the closing backtick.
	}
	return "`" + words + "`"
}
