"""All that the impact search knows of each language."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from diffproof.workspace.syntax import language_of

# A closure has no name, and an extension adds members to a class that is defined elsewhere.
Kind = Literal["function", "method", "class", "field", "constant", "closure", "extension"]


class Language(Struct, frozen=True, kw_only=True):
    """Node kinds are those of the language's grammar; the rest are regular expressions."""

    family: str  # Files of one family can import each other.
    # For each kind of node: what it defines, and which of its fields has the name.
    definitions: Mapping[str, tuple[Kind, str]]
    comments: tuple[str, ...]
    returns: tuple[str, ...]
    raises: str  # Its last group that matches names the error.
    public: str  # Matches the first line of a function that other packages may call.
    constructors: tuple[str, ...] = ()  # Methods that are called by their class's name.
    indexes: tuple[str, ...] = ()  # Files that are imported by their folder's name.
    shares_folder: bool = False  # The files of a folder see each other without an import.
    bare_members: bool = False  # A member may be used without a receiver.


def _named(kind: Kind, nodes: str, field: str = "name") -> dict[str, tuple[Kind, str]]:
    return dict.fromkeys(nodes.split(), (kind, field))


PYTHON = Language(
    family="python",
    definitions=_named("function", "function_definition")
    | _named("class", "class_definition")
    | _named("constant", "assignment", "left"),
    comments=("comment",),
    returns=("return_statement", "yield"),
    raises=r"\braise\s+([\w.]+)",
    public=r"def [a-zA-Z]",
    constructors=("__init__", "__new__"),
    indexes=("__init__",),
)
JAVASCRIPT = Language(
    family="javascript",
    definitions=_named("function", "function_declaration generator_function_declaration")
    | _named("function", "method_definition")
    | _named("class", "class_declaration")
    | _named("constant", "variable_declarator")
    | _named("constant", "assignment_expression", "left")
    | _named("field", "pair", "key")
    | _named("field", "field_definition", "property")
    | _named("closure", "arrow_function function_expression generator_function"),
    comments=("comment",),
    returns=("return_statement", "yield_expression"),
    raises=r"\b(?:throw|reject\()\s*(?:new\s+)?([\w.]+)",
    public=r"^\s*(export |(module\.)?exports\b)",
    constructors=("constructor",),
    indexes=("index",),
)
TYPESCRIPT = Language(
    family=JAVASCRIPT.family,
    definitions={k: v for k, v in JAVASCRIPT.definitions.items() if k != "field_definition"}
    | _named("function", "function_signature method_signature abstract_method_signature")
    | _named("class", "abstract_class_declaration interface_declaration enum_declaration")
    | _named("class", "type_alias_declaration")
    | _named("field", "public_field_definition property_signature enum_assignment"),
    comments=JAVASCRIPT.comments,
    returns=JAVASCRIPT.returns,
    raises=JAVASCRIPT.raises,
    public=JAVASCRIPT.public,
    constructors=JAVASCRIPT.constructors,
    indexes=JAVASCRIPT.indexes,
)
GO = Language(
    family="go",
    definitions=_named("function", "function_declaration method_declaration method_elem")
    | _named("class", "type_spec type_alias")
    | _named("constant", "const_spec var_spec")
    | _named("field", "field_declaration")
    | _named("closure", "func_literal"),
    comments=("comment",),
    returns=("return_statement",),
    raises=r"\b(panic)\(|\breturn\b.*\b([eE]rr[A-Z]\w*)",
    public=r"^func (\(.*?\) )?[A-Z]",
    shares_folder=True,
)
RUST = Language(
    family="rust",
    definitions=_named("function", "function_item function_signature_item macro_definition")
    | _named("class", "struct_item enum_item union_item trait_item type_item")
    | _named("constant", "const_item static_item")
    | _named("field", "field_declaration enum_variant")
    | _named("extension", "impl_item", "type")
    | _named("closure", "closure_expression"),
    comments=("line_comment", "block_comment"),
    returns=("return_expression",),
    raises=r"\b(panic|bail)!|\bErr\(([\w:]+)",
    public=r"^\s*pub (async |const |unsafe )*fn",
    constructors=("new",),
    indexes=("mod", "lib"),
)
JAVA = Language(
    family="java",
    definitions=_named("function", "method_declaration constructor_declaration")
    | _named("class", "class_declaration interface_declaration enum_declaration")
    | _named("class", "record_declaration annotation_type_declaration")
    | _named("constant", "variable_declarator")
    | _named("field", "enum_constant")
    | _named("closure", "lambda_expression static_initializer"),
    comments=("line_comment", "block_comment"),
    returns=("return_statement",),
    raises=r"\bthrow\s+new\s+([\w.]+)",
    public=r"\bpublic ",
    shares_folder=True,
    bare_members=True,
)
BY_GRAMMAR = {
    "python": PYTHON,
    "javascript": JAVASCRIPT,
    "typescript": TYPESCRIPT,
    "tsx": TYPESCRIPT,
    "go": GO,
    "rust": RUST,
    "java": JAVA,
}


def language(path: str) -> Language | None:
    return BY_GRAMMAR.get(language_of(path) or "")


def family(path: str) -> str:
    return facts.family if (facts := language(path)) else ""
