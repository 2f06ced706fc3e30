# Tab completion of kubectl-streamops in PowerShell. `kubectl-streamops __complete WORD...` prints
# one candidate a line, and then a line for other shells. With no candidate, PowerShell offers files.
#
# A candidate can come from a cluster, so it never goes through Invoke-Expression.

Register-ArgumentCompleter -Native -CommandName kubectl-streamops -ScriptBlock {
    param($wordToComplete, $commandAst, $cursor)

    $words = @()
    $current = ''
    foreach ($element in $commandAst.CommandElements | Select-Object -Skip 1) {
        $text = $element.Extent.Text.Trim('"', "'") -replace '^~(?=[/\\])', $HOME
        if ($element.Extent.EndOffset -lt $cursor) { $words += $text }
        elseif ($element.Extent.StartOffset -lt $cursor) { $current = $text }
    }

    # Before 7.3, PowerShell drops an empty argument unless it is given as two quotes. Later
    # releases are told to do the same.
    $PSNativeCommandArgumentPassing = 'Legacy'
    $words = @(($words + $current) -replace '^$', '""')

    # A candidate stands for what follows `--flag=`, and PowerShell keeps what precedes a comma.
    $flag = if ($current -match '^-[^=]*=') { $Matches[0] } else { '' }
    $kept = $current.LastIndexOf(',') + 1

    $null | kubectl-streamops __complete @words 2>$null | Select-Object -SkipLast 1 | ForEach-Object {
        $word, $description = $_ -split "`t", 2
        $text = ($flag + $word).Substring($kept)
        if ($text -notmatch '^[\w./:=+-]+$') {
            $escaped = [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($text)
            $text = "'$escaped'"
        }
        if (-not $description) { $description = $word }
        [Management.Automation.CompletionResult]::new($text, $word, 'ParameterValue', $description)
    }
}
