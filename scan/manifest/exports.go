package manifest

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// This file reads tool lists as other programs save them, which is often not
// as the protocol sends them.

// QuirkNotDefinitions marks a saved list whose rows only name or summarise tools.
// Such a list has lost the hints that the server gives, so it gets no grade.
const QuirkNotDefinitions = "not-tool-definitions"

// savedSchema finds the parameters of a tool that has no inputSchema. It is
// empty if the tool has them under none of the keys that other programs use.
func savedSchema(tool gjson.Result) JSON {
	for _, key := range []string{"input_schema", "parameters", "parametersJsonSchema", "schema", "arguments"} {
		switch value := member(tool, key); {
		case member(value, "type").Str != "", member(value, "properties").IsObject():
			return JSON(value.Raw)
		case value.IsArray():
			return schemaOfList(value)
		}
	}
	return ""
}

// schemaOfList turns a list of parameters, as in Docker's catalogue, into a schema.
func schemaOfList(list gjson.Result) JSON {
	var properties, required []string
	elements(list, func(parameter gjson.Result) {
		name := member(parameter, "name")
		if name.Type != gjson.String {
			return
		}
		var keywords []string
		members(parameter, func(key string, value gjson.Result) {
			switch key {
			case "desc":
				keywords = append(keywords, `"description":`+value.Raw)
			case "description", "type", "items", "properties", "enum", "default", "format":
				keywords = append(keywords, `"`+key+`":`+value.Raw)
			}
		})
		properties = append(properties, name.Raw+":{"+strings.Join(keywords, ",")+"}")
		if member(parameter, "optional").Type != gjson.True && member(parameter, "required").Type != gjson.False {
			required = append(required, name.Raw)
		}
	})
	return JSON(`{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(required, ",") + `]}`)
}

// isDefinition reports whether a row holds more than a name and a description.
func isDefinition(t Tool) bool {
	return t.InputSchema != "" || member(gjson.Parse(string(t.Raw)), "annotations").IsObject()
}

// toolHiveDefinitions returns the tool list that ToolHive embeds in a server.json.
// ToolHive keys its data by the server's image or URL, which is not needed here.
func toolHiveDefinitions(server gjson.Result) (list gjson.Result) {
	published := member(member(server, "_meta"), "io.modelcontextprotocol.registry/publisher-provided")
	members(member(published, "io.github.stacklok"), func(_ string, data gjson.Result) {
		if definitions := member(data, "tool_definitions"); definitions.IsArray() && !list.Exists() {
			list = definitions
		}
	})
	return list
}

// ErrCatalogue is in Parse's error for a file that holds many servers. ParseCatalogue reads it.
var ErrCatalogue = errors.New("is a catalogue of servers")

// catalogueServers returns the servers of a ToolHive or Docker catalogue in which
// at least one server has tools.
func catalogueServers(root gjson.Result) (servers []catalogueServer) {
	add := func(key string, server gjson.Result) {
		if wrapped := member(server, "server"); wrapped.IsObject() {
			server = wrapped
		}
		s := catalogueServer{name: cmp.Or(key, member(server, "name").Str), version: scalar(member(server, "version"))}
		for _, list := range []gjson.Result{member(server, "tools"), member(server, "tool_definitions"), toolHiveDefinitions(server)} {
			if list.IsArray() {
				s.tools = list
			}
		}
		if s.name != "" {
			servers = append(servers, s)
		}
	}
	for _, section := range []gjson.Result{member(member(root, "data"), "servers"), member(root, "servers"), member(root, "remote_servers"), member(root, "registry")} {
		members(section, add)
		elements(section, func(server gjson.Result) { add("", server) })
	}
	if !slices.ContainsFunc(servers, func(s catalogueServer) bool { return s.tools.Exists() }) {
		return nil
	}
	return servers
}

type catalogueServer struct {
	name, version string
	tools         gjson.Result
}

// ParseCatalogue returns a manifest for each server of a ToolHive or Docker
// catalogue in JSON. A server whose tools are only named, or not given, has the
// quirk QuirkNotDefinitions.
func ParseCatalogue(file string, data []byte) ([]*Manifest, error) {
	doc, root, err := parseDocument(file, data)
	if err != nil {
		return nil, err
	}
	var manifests []*Manifest
	lines := &lineCounter{doc: doc}
	for _, s := range catalogueServers(root) {
		m := &Manifest{Status: OK, File: file, Server: s.name, Version: s.version}
		m.readTools(lines, s.tools, DefaultMaxDepth)
		m.checkSavedList(s.tools)
		manifests = append(manifests, m)
	}
	return manifests, nil
}

// checkSavedList notes what is doubtful in a list that no scan of ours captured.
func (m *Manifest) checkSavedList(list gjson.Result) {
	isEmptyList := list.IsArray() && !list.Get("0").Exists()
	if !isEmptyList && !slices.ContainsFunc(m.Tools, isDefinition) {
		m.AddQuirks(QuirkNotDefinitions)
	}
	m.MarkIfPartial()
}

// schemaInText returns the schema in a string, where an export has encoded it twice.
func schemaInText(value gjson.Result) (JSON, bool) {
	inner := strings.TrimSpace(value.Str)
	return JSON(inner), strings.HasPrefix(inner, "{") && CutDeep(inner, DefaultMaxDepth) == inner && gjson.Valid(inner)
}
