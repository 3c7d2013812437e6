// Package cite names the standards that rules point to for further reading.
package cite

// The OWASP Top 10 for Agentic Applications, 2026.
const (
	ASIGoalHijack  = "OWASP ASI01 Agent Goal Hijack"
	ASIToolMisuse  = "OWASP ASI02 Tool Misuse and Exploitation"
	ASIPrivilege   = "OWASP ASI03 Identity and Privilege Abuse"
	ASISupplyChain = "OWASP ASI04 Agentic Supply Chain Vulnerabilities"
	ASIExecution   = "OWASP ASI05 Unexpected Code Execution (RCE)"
	ASIHumanTrust  = "OWASP ASI09 Human-Agent Trust Exploitation"
)

// The OWASP MCP Top 10.
const (
	MCPSecrets     = "OWASP MCP01:2025 Token Mismanagement & Secret Exposure"
	MCPScopeCreep  = "OWASP MCP02:2025 Privilege Escalation via Scope Creep"
	MCPPoisoning   = "OWASP MCP03:2025 Tool Poisoning"
	MCPSupplyChain = "OWASP MCP04:2025 Software Supply Chain Attacks & Dependency Tampering"
	MCPExecution   = "OWASP MCP05:2025 Command Injection & Execution"
	MCPShadow      = "OWASP MCP09:2025 Shadow MCP Servers"
)

// CoSAI's paper on MCP security.
const (
	CoSAIAccess      = "CoSAI MCP-T2 Missing or Improper Access Control"
	CoSAIValidation  = "CoSAI MCP-T3 Input Validation/Sanitization Failures"
	CoSAIBoundary    = "CoSAI MCP-T4 Data/Control Boundary Distinction Failure"
	CoSAIData        = "CoSAI MCP-T5 Inadequate Data Protection and Confidentiality Controls"
	CoSAITrust       = "CoSAI MCP-T9 Trust Boundary and Privilege Design Failures"
	CoSAISupplyChain = "CoSAI MCP-T11 Supply Chain and Lifecycle Security Failures"
)

// The NIST AI Risk Management Framework.
const (
	NISTOversight  = "NIST AI RMF MAP 3.5 (human oversight)"
	NISTThirdParty = "NIST AI RMF MAP 4.1 (third-party components)"
)
