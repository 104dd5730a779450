"""The verbs. Each is a command too, whose options and help are the verb's own.

Heavy libraries load only when a verb needs them. The verbs' annotations are kept as text, because
reading a signature would otherwise import the type that it returns.
"""
