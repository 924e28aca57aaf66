# This repository is its own tap, so the formula builds the clone that it is in.
class Bullpen < Formula
  desc "Office for your coding agents"
  license "MIT"
  head "file://#{File.expand_path("..", __dir__)}", using: :git, branch: "main"

  depends_on "pkgconf" => :build
  depends_on "rust" => :build
  depends_on "adwaita-icon-theme"
  depends_on "gtk4"
  depends_on "gtksourceview5"
  depends_on "libadwaita"
  depends_on "vte3"

  def install
    %w[client/cli daemon/server client/office].each do |crate|
      system "cargo", "install", *std_cargo_args(path: crate)
    end
    man1.install Dir["data/man/*.1"]
    system bin/"bullpen", "manual", man1
    generate_completions_from_executable(bin/"bullpen", "completions")
    doc.install Dir["docs/*.md"]
  end

  def caveats
    "Run `bullpen setup` now, and again after each upgrade."
  end

  test do
    ENV["BULLPEN_HOME"] = testpath
    ENV["BULLPEN_PORT"] = "0"
    assert_equal "[]", shell_output("#{bin}/bullpen sessions --json").strip
  ensure
    system bin/"bullpen", "stop"
  end
end
