package relations

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// server makes tools from the likes of "get_note:note_id,folder_id?", where ? marks an optional parameter.
func server(tools ...string) *grading.Server {
	s := &grading.Server{}
	for _, tool := range tools {
		name, parameters, _ := strings.Cut(tool, ":")
		var properties, required []string
		for p := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ',' }) {
			p, description, _ := strings.Cut(p, "=")
			p, optional := strings.CutSuffix(p, "?")
			if properties = append(properties, fmt.Sprintf(`%q:{"description":%q}`, p, description)); !optional {
				required = append(required, `"`+p+`"`)
			}
		}
		schema := `{"properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(required, ",") + `]}`
		s.Tools = append(s.Tools, grading.Tool{Name: name, Source: &manifest.Tool{Name: name, InputSchema: manifest.JSON(schema)}})
	}
	return s
}

// othersOfFirst returns what the server's first tool is related to.
func othersOfFirst(s *grading.Server, kind string) string {
	var others []string
	for _, r := range Of(s) {
		if r.Tool == s.Tools[0].Name && r.Kind == kind {
			others = append(others, r.Other)
		}
	}
	return strings.Join(others, " ")
}

func TestRequires(t *testing.T) {
	for _, c := range []struct {
		tools []string
		want  string
	}{
		{[]string{"delete_customer:customer_id", "search_customers", "create_customer", "get_customer:customer_id", "list_orders"}, "create_customer search_customers"},
		{[]string{"getCompany:id", "getCompanies"}, "getCompanies"},
		{[]string{"branches-delete:branchName", "branches-list"}, "branches-list"},
		{[]string{"delete_note:note_id?", "list_notes"}, "list_notes"},
		{[]string{"move_page:new_parent_page_id", "list_pages"}, "list_pages"},
		{[]string{"delete_issue_comment:comment_id", "list_issue_comments", "list_commit_comments"}, "list_issue_comments"},
		{[]string{"jira_get_page:page_id", "jira_list_pages", "wiki_list_pages"}, "jira_list_pages"},
		{[]string{"get_job:run_id=As start_export returns it.", "start_export"}, "start_export"},
		{[]string{"add_member:member_id", "list_members"}, "list_members"},

		{[]string{"jira_get_page:page_id", "wiki_list_pages"}, ""},
		{[]string{"create_table:table_name", "list_tables"}, ""},
		{[]string{"list_notes:folder_id?", "list_folders"}, ""},
		{[]string{"update_labels:id", "list_labels"}, ""},
		{[]string{"remove_member:member_id", "add_member:member_id"}, ""},
		{[]string{"get_user:user_id", "get_users:user_ids"}, ""},
		{[]string{"set_title:note_id_format", "list_notes"}, ""},
	} {
		if got := othersOfFirst(server(c.tools...), Requires); got != c.want {
			t.Errorf("%v: got %q", c.tools, got)
		}
	}
}

func TestComplements(t *testing.T) {
	for tools, want := range map[string]string{
		"get_note update_notes list_tags get_note_tags get_note": "update_notes",
		"notes_get notes_list":        "notes_list",
		"git_add git_show git_status": "",
		"jira_get_page wiki_get_page": "",
		"list get _":                  "",
	} {
		if got := othersOfFirst(server(strings.Fields(tools)...), Complements); got != want {
			t.Errorf("%s: got %q", tools, got)
		}
	}
}

// crowded has every tool work on one record, which is the worst case.
func crowded(tools int) *grading.Server {
	var names []string
	for i := range tools / 2 {
		names = append(names, fmt.Sprintf("list_notes_by_%d", i), fmt.Sprintf("delete_note_in_%d:note_id", i))
	}
	return server(names...)
}

func TestRelationsGrowInStepWithTools(t *testing.T) {
	const tools = 2000
	all := Of(crowded(tools))
	if len(all) > tools*(maxSources+2*maxNeighbours) || !slices.ContainsFunc(all, func(r Relation) bool { return r.Kind == Requires }) {
		t.Errorf("%d relations", len(all))
	}
}

func BenchmarkOf(b *testing.B) {
	for _, tools := range []int{1000, 10_000} {
		s := crowded(tools)
		b.Run(fmt.Sprint(tools), func(b *testing.B) {
			for b.Loop() {
				Of(s)
			}
		})
	}
}
