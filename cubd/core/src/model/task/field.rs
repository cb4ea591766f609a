//! Every key of a task's line that cub knows: how it is spelled, read, merged and exchanged.

/// How a field's value is read, and written back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Text,
    /// One of a few words, with a default.
    Word,
    /// Text, or null.
    Optional,
    Time,
    /// A list, or one string with commas.
    List,
    /// A list, or one string with an item on each line.
    Lines,
    /// Only some tasks have it. cub reads what it can, and never respells it.
    Extra,
    /// Any JSON, taken as it is.
    Json,
}

/// What a merge does when both sides changed a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Merge {
    /// The side that was updated later wins, and the other value goes to the notes.
    Noted,
    /// The side that was updated later wins, and the other value is dropped.
    Quiet,
    /// As `Noted`, but with no base only a reopening undoes a close.
    Status,
    /// Both sides' additions and removals stand. The order means nothing.
    Set,
    /// As `Set`, but the order matters to a reader.
    Items,
    /// As `Items`, with paragraphs for items.
    Paragraphs,
    /// As `Set`, oldest first.
    Comments,
    /// The earlier time.
    Earliest,
    /// The later side's value, even if only the other side changed it.
    Latest,
    /// From the side whose close stands.
    WithClose,
    /// From the side whose claim stands.
    WithClaim,
}

/// What a field is to the task, which says when it is written and whether imports compare it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// What two backlogs can disagree about.
    Content,
    /// The id, and when things happened.
    Stamp,
    /// Follows from other fields. It is written for the Python cub, and never read.
    Derived,
    /// What cub remembers of the plan or the backlog that the task came from.
    Origin,
    /// There only while the task is in progress. It is neither exported nor imported.
    Claim,
    /// What it needs from a person, and what people have told its agents.
    Review,
}

macro_rules! fields {
    ($($name:ident: $key:literal $(| $other:literal)*, $shape:ident, $merge:ident, $role:ident;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Field { $($name),+ }

        impl Field {
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// The spelling that cub writes.
            pub fn key(self) -> &'static str {
                match self { $(Self::$name => $key),+ }
            }

            pub fn shape(self) -> Shape {
                match self { $(Self::$name => Shape::$shape),+ }
            }

            pub fn merge(self) -> Merge {
                match self { $(Self::$name => Merge::$merge),+ }
            }

            pub fn role(self) -> Role {
                match self { $(Self::$name => Role::$role),+ }
            }

            fn of_listed_key(key: &str) -> Option<Self> {
                match key {
                    $($key $(| $other)* => Some(Self::$name),)+
                    _ => None,
                }
            }
        }
    };
}

// In the order of a new task's line, which is the Python cub's. A key with capitals is also looked
// up in lower case, so "dependson" stands for "DependsOn".
fields! {
    Id:              "id",                                     Text,     Noted,      Stamp;
    Title:           "title",                                  Text,     Noted,      Content;
    Status:          "status",                                 Word,     Status,     Content;
    Priority:        "priority",                               Word,     Noted,      Content;
    Type:            "issue_type" | "type" | "issuetype",      Word,     Noted,      Content;
    Description:     "description",                            Text,     Noted,      Content;
    Assignee:        "assignee",                               Optional, Noted,      Content;
    Labels:          "labels",                                 List,     Set,        Content;
    DependsOn:       "dependsOn" | "depends_on" | "dependson", List,     Set,        Content;
    Blocks:          "blocks",                                 List,     Set,        Content;
    Parent:          "parent",                                 Optional, Noted,      Content;
    CreatedAt:       "created_at" | "createdat",               Time,     Earliest,   Stamp;
    UpdatedAt:       "updated_at" | "updatedat",               Time,     Latest,     Stamp;
    ClosedAt:        "closed_at" | "closedat",                 Time,     WithClose,  Stamp;
    Criteria:        "acceptanceCriteria" | "acceptance_criteria" | "acceptancecriteria",
                                                               Lines,    Items,      Content;
    Notes:           "notes",                                  Text,     Paragraphs, Content;
    ComplexityLabel: "complexity_label",                       Json,     Quiet,      Derived;
    ModelLabel:      "model_label",                            Json,     Quiet,      Derived;
    IsReady:         "is_ready",                               Json,     Quiet,      Derived;
    PriorityNumeric: "priority_numeric",                       Json,     Quiet,      Derived;
    Due:             "due",                                    Extra,    Noted,      Content;
    Comments:        "comments",                               Extra,    Comments,   Content;
    ClaimedAt:       "claimed_at",                             Time,     WithClaim,  Claim;
    Beads:           "beads",                                  Json,     Quiet,      Origin;
    Imported:        "imported",                               Json,     Quiet,      Origin;
    Staged:          "staged",                                 Json,     Quiet,      Origin;
    CameFrom:        "came_from",                              Json,     Quiet,      Origin;
    Waiting:         "waiting",                                Json,     Quiet,      Review;
    Feedback:        "feedback",                               Json,     Quiet,      Review;
}

impl Field {
    pub fn of_key(key: &str) -> Option<Self> {
        Self::of_listed_key(key).or_else(|| {
            let capitalised = key.bytes().any(|byte| byte.is_ascii_uppercase());
            let field = capitalised.then(|| Self::of_listed_key(&key.to_ascii_lowercase()))??;
            // Only programs write the others, so a person's "Staged" is a key of their own.
            (field.is_standard() && field.role() != Role::Derived).then_some(field)
        })
    }

    pub fn with_role(role: Role) -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(move |field| field.role() == role)
    }

    /// Whether a new task has it, even while it is empty.
    pub fn is_standard(self) -> bool {
        !matches!(self.role(), Role::Origin | Role::Claim | Role::Review)
            && self.shape() != Shape::Extra
    }
}

impl Merge {
    /// The rule for any key, including one that cub does not know.
    pub fn of_key(key: &str) -> Self {
        Field::of_key(key).map_or(Self::Noted, Field::merge)
    }
}

impl Role {
    pub fn has_key(self, key: &str) -> bool {
        Field::of_key(key).is_some_and(|field| field.role() == self)
    }
}

impl AsRef<str> for Field {
    fn as_ref(&self) -> &str {
        self.key()
    }
}

impl From<Field> for String {
    fn from(field: Field) -> Self {
        field.key().to_owned()
    }
}
