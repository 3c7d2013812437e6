package lexicon

// Class is a set of word classes. vocabulary/README.md describes each one.
type Class uint64

// The word classes, in the same order as classNames. The classes up to and including Thing are
// grammatical. The others say what a word is about.
const (
	Determiner Class = 1 << iota
	Pronoun
	Preposition
	Purpose
	Of
	Conjunction
	Negation
	Subordinator
	Opener
	Self
	Be
	Heading
	Filler
	Noun
	Thing

	Condition
	Stores
	Saves
	Produces
	Transforms
	Reverses
	Runs
	Visits
	Manages
	Changes

	Report
	Advice
	Limit
	Loss
	Overwrite
	Durable
	File
	Incidental
	Value
	SQL
	SearchLanguage
	Code
	Filter

	ModeParameter
	CodeParameter
	Command
	QueryParameter
	URL
	Host
	Recipient
	Path
	Output
	Payload
	Identifier
	Stored
	Connection

	Web
	WebContent
	Browser
	Outside
	Internal
	Platform
	Service
	Local
	Private
	Public
	Maths
	Anywhere

	grammar = Condition - 1
)

const classNames = `determiner pronoun preposition purpose of conjunction negation subordinator
	opener self be heading filler noun thing
	condition stores saves produces transforms reverses runs visits manages changes
	report advice limit loss overwrite durable file incidental value sql search_language code filter
	mode_parameter code_parameter command query_parameter url host recipient path output payload identifier stored connection
	web web_content browser outside internal platform service local private public maths anywhere`

// retiredClasses are classes that no rule reads. They are still accepted, so that users'
// vocabulary files that name them go on loading.
const retiredClasses = "database item operand"

// Has reports whether c holds any of the given classes.
func (c Class) Has(some Class) bool { return c&some != 0 }
