#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <ostream>

#include "base/finding.h"
#include "machine/machine.h"
#include "recipe/recipe.h"

namespace gpusetup {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::Pair;

std::ostream& operator<<(std::ostream& stream, const Version& version);
std::ostream& operator<<(std::ostream& stream, const Finding& finding);

Version version(const std::string& text);
VersionRange range(const std::string& text);

const Catalog& built_in_catalog();
/// Read as the file /recipes/test.yaml.
Recipe recipe(const std::string& yaml, Os os = Os::linux);
Machine machine(const std::string& yaml);
Machine linux_with(const std::string& gpu, const std::string& driver);

Strings codes(const Findings& findings, std::optional<Severity> severity = std::nullopt);
/// The exit code and every word of the Failure that `action` throws; "no failure" if it throws
/// none.
std::string failure_of(const std::function<void()>& action);

}  // namespace gpusetup
