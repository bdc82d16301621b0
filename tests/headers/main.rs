//! Reading and writing rate-limit headers.

mod corpus;
